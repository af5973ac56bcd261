/** Starts the playground. */

import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import { startBundles } from "./bundles.ts";
import { bindHistory, bindTabs } from "./controls.ts";
import { byId } from "./dom.ts";
import { startLoader } from "./model/loader.ts";
import { startBundlePanel } from "./panels/bundle.ts";
import { startConstraintPanel } from "./panels/constraint.ts";
import { startExtractPanel } from "./panels/extract.ts";
import { startModelPanel } from "./panels/model.ts";
import { startStepPanel } from "./panels/step.ts";
import { startTextPanel } from "./panels/text.ts";
import { keepWork } from "./workspace/keep.ts";
import { settings, show } from "./workspace/state.ts";

const THEME_KEY = "webconstrain.theme";

function bindTheme(): void {
  const { dataset } = document.documentElement;
  byId("theme").addEventListener("click", () => {
    const isDark = dataset.theme
      ? dataset.theme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
  });
  try {
    const storage = localStorage;
    dataset.theme = storage.getItem(THEME_KEY) ?? "";
    byId("theme").addEventListener("click", () => storage.setItem(THEME_KEY, dataset.theme ?? ""));
  } catch {
    // Storage is turned off, so the choice lasts for this visit.
  }
}

function bindViews(): void {
  bindTabs(byId("views"), "view", show);
  settings.watch(["view"], ({ view }) => {
    for (const panel of document.querySelectorAll<HTMLElement>(".view"))
      panel.hidden = panel.id !== `${view}-view`;
  });
}

keepWork();
bindHistory();
bindTheme();
bindViews();
startConstraintPanel();
startStepPanel();
startTextPanel();
startLoader();
startModelPanel();
startExtractPanel();
startBundlePanel();
startBundles();
