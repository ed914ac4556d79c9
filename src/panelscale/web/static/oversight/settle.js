// The case to be settled, with the raters' own zoom and window.

import { $ } from "../dom.js";
import { followPointers, VIEWER_KEYS } from "../gestures.js";
import { Viewer } from "../viewer.js";

const stage = $("stage");
const { url, text } = stage.dataset;

try {
  const viewer = await Viewer.load([{ url, text }]);
  stage.replaceChildren(viewer.element);
  const windowing = $("window");
  followPointers(viewer, { onTap() {}, windowing: () => windowing?.checked });
  $("reset")?.addEventListener("click", () => viewer.reset());
  addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
    if (!ctrlKey && !metaKey) VIEWER_KEYS[key.toLowerCase()]?.(viewer);
  });
  // Nothing is settled unseen.
  $("choices").disabled = false;
} catch {
  stage.textContent = "The picture did not load. Reload the page to try again.";
}
