// The case to be settled, with the raters' own zoom and window.

import { followPointers, VIEWER_KEYS } from "../gestures.js";
import { Viewer } from "../viewer.js";

const stage = document.getElementById("stage");
const { url, text } = stage.dataset;

try {
  const viewer = await Viewer.load([{ url, text }]);
  stage.replaceChildren(viewer.element);
  const windowing = document.getElementById("window");
  followPointers(viewer, { onTap() {}, windowing: () => windowing?.checked });
  document.getElementById("reset")?.addEventListener("click", () => viewer.reset());
  addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (!ctrlKey && !metaKey) VIEWER_KEYS[key.toLowerCase()]?.(viewer);
  });
  // Nothing is settled unseen.
  document.getElementById("choices").disabled = false;
} catch {
  stage.textContent = "The picture did not load. Reload the page to try again.";
}
