// A service worker must lie above the page that it controls, and a manifest must know its script's name.
export default {
  build: {
    rolldownOptions: {
      input: ["index.html", "service-worker.js", "background.js"],
      output: { entryFileNames: "[name].js" },
    },
  },
};
