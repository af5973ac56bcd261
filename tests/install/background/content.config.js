// A content script cannot be a module.
export default {
  build: {
    emptyOutDir: false,
    rolldownOptions: { input: "content.js", output: { format: "iife", entryFileNames: "[name].js" } },
  },
};
