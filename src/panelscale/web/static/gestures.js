// Mouse, touch and keys for a Viewer.

import { clamp } from "./panes.js";

const TAP_PIXELS = 8;
const TAP_MS = 500;
const PAN_PIXELS = 60;
const PAGE_SLICES = 10;
// A mouse wheel's notch is larger than this, and moves one slice. A trackpad sends less at a time.
const SLICE_PIXELS = 30;

/** What each key does to a viewer. */
export const VIEWER_KEYS = {
  "+": (viewer) => viewer.zoomBy(1.25),
  "=": (viewer) => viewer.zoomBy(1.25),
  "-": (viewer) => viewer.zoomBy(0.8),
  w: (viewer) => viewer.panBy(0, PAN_PIXELS),
  a: (viewer) => viewer.panBy(PAN_PIXELS, 0),
  s: (viewer) => viewer.panBy(0, -PAN_PIXELS),
  d: (viewer) => viewer.panBy(-PAN_PIXELS, 0),
  arrowup: (viewer) => viewer.scrollSlices(-1) || viewer.panBy(0, PAN_PIXELS),
  arrowleft: (viewer) => viewer.panBy(PAN_PIXELS, 0),
  arrowdown: (viewer) => viewer.scrollSlices(1) || viewer.panBy(0, -PAN_PIXELS),
  arrowright: (viewer) => viewer.panBy(-PAN_PIXELS, 0),
  pageup: (viewer) => viewer.scrollSlices(-PAGE_SLICES) || viewer.scrollPages(-1),
  pagedown: (viewer) => viewer.scrollSlices(PAGE_SLICES) || viewer.scrollPages(1),
  home: (viewer) => viewer.scrollSlices(-10_000) || viewer.scrollPages(-1000),
  end: (viewer) => viewer.scrollSlices(10_000) || viewer.scrollPages(1000),
  "]": (viewer) => viewer.windowBy(0.05, 0),
  "[": (viewer) => viewer.windowBy(-0.05, 0),
  ".": (viewer) => viewer.windowBy(0, 0.05),
  ",": (viewer) => viewer.windowBy(0, -0.05),
  v: (viewer) => viewer.nextView(),
  x: (viewer) => viewer.nextWindow(),
  r: (viewer) => viewer.reset(),
};

/**
 * `onTap(pane, event)` hears of taps that were no drag or pinch; `windowing()` turns drags into windowing.
 * `grab(pane, event)` may return a function, which then gets the drag that begins there.
 */
export function followPointers(viewer, { onTap, windowing, grab }) {
  const pointers = new Map();
  let tap = null;
  let drag = null;

  for (const pane of viewer.pictures) {
    const { element } = pane;
    const fromMiddle = ({ clientX, clientY }) => {
      const box = element.getBoundingClientRect();
      return [clientX - box.x - box.width / 2, clientY - box.y - box.height / 2];
    };

    element.onpointerdown = (event) => {
      if (event.target.closest(".controls, button")) return;
      element.setPointerCapture(event.pointerId);
      drag = pointers.size === 0 && event.button === 0 && grab?.(pane, event);
      // A click that only brings the window to the front is no choice.
      tap = pointers.size === 0 && event.button === 0 && !justFocused(event) ? event : null;
      pointers.set(event.pointerId, event);
    };
    element.onpointermove = (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      pointers.set(event.pointerId, event);
      if (tap && distance(tap, event) > TAP_PIXELS) tap = null;
      const right = event.clientX - before.clientX;
      const down = event.clientY - before.clientY;
      const other = [...pointers.values()].find(({ pointerId }) => pointerId !== event.pointerId);
      if (other) {
        viewer.zoomBy(distance(event, other) / distance(before, other), ...fromMiddle(other), pane);
      } else if (drag) {
        tap = null;
        drag(right, down);
      } else if (event.buttons & 2 || windowing()) {
        pane.windowBy(-down / element.clientHeight, right / element.clientWidth);
      } else if (pane.scrollBy && pane.zoom === 1) {
        if (!tap) pane.scrollBy(down * Math.min(pane.view.slices / element.clientHeight, 1 / 4));
      } else {
        pane.panBy(right, down);
      }
    };
    const endTap = (event) => {
      const brief = tap && event.timeStamp - tap.timeStamp < TAP_MS && tap;
      tap = null;
      if (brief && !windowing()) onTap(pane, brief);
    };
    element.onpointerup = (event) => {
      pointers.delete(event.pointerId);
      endTap(event);
    };
    element.onpointercancel = (event) => pointers.delete(event.pointerId);
    element.oncontextmenu = (event) => event.preventDefault();
    element.onwheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaMode === event.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
      if (pane.scrollBy && !event.ctrlKey) pane.scrollBy(clamp(pixels / SLICE_PIXELS, -1, 1));
      else viewer.zoomBy(Math.exp(-clamp(pixels / (event.ctrlKey ? 100 : 500), -0.4, 0.4)), ...fromMiddle(event), pane);
    };
  }
}

const distance = (a, b) => Math.max(1, Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY));

let focusedAt = -Infinity;
addEventListener("focus", (event) => (focusedAt = event.timeStamp));
const justFocused = (event) => event.pointerType === "mouse" && event.timeStamp - focusedAt < 100;
