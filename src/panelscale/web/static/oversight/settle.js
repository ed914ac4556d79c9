// The case to be settled, with the raters' own zoom and window.

import { $ } from "../dom.js";
import { followPointers, VIEWER_KEYS } from "../gestures.js";
import { findAction } from "../keys.js";
import { Look } from "../look.js";
import { Viewer } from "../viewer.js";

const stage = $("stage");

try {
  const viewer = await Viewer.load(JSON.parse($("views").textContent));
  stage.replaceChildren(viewer.element);
  viewer.enter();
  $("tools").hidden = !viewer.pictures.length;
  const windowing = $("window");
  followPointers(viewer, { onTap() {}, windowing: () => windowing.checked });
  $("reset").addEventListener("click", () => viewer.reset());
  addEventListener("keydown", (event) => {
    const action = !event.ctrlKey && !event.metaKey && findAction(event, (name) => VIEWER_KEYS[name]);
    if (action) action(viewer);
  });
  // Nothing is settled unseen.
  const look = new Look(0, () => ($("choices").disabled = look.state !== "ready"));
} catch {
  stage.textContent = "The picture did not load. Reload the page to try again.";
}
