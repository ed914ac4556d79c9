// An angle or a length, marked on a picture. Points are kept as shares of the picture's width and height,
// so that zooming and panning change nothing.

import { DOUBLE_TAP_MS } from "./look.js";
import { clamp } from "./panes.js";

const GRAB_PIXELS = 22;
const MILLIMETRES = { mm: 1, cm: 10 };
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const STEP_PIXELS = 10;

const from = (a, b) => [b[0] - a[0], b[1] - a[1]];
const between = ([x, y], [u, v]) => (Math.atan2(Math.abs(x * v - y * u), x * u + y * v) * 180) / Math.PI;
const acute = (angle) => Math.min(angle, 180 - angle);

/** What to mark in turn, which marks are joined, and the value of marks in units of the picture's width. */
const TOOLS = {
  length: { steps: ["one end", "the other end"], lines: [[0, 1]], value: ([a, b]) => Math.hypot(...from(a, b)) },
  angle: { steps: ["a point on one arm", "the corner", "a point on the other arm"], lines: [[0, 1], [1, 2]], value: ([a, b, c]) => between(from(b, a), from(b, c)) },
  lines: {
    steps: ["one end of the first line", "its other end", "one end of the second line", "its other end"],
    lines: [[0, 1], [2, 3]],
    value: ([a, b, c, d]) => acute(between(from(a, b), from(c, d))),
  },
};

const isSecondHalf = (tap, first) =>
  first && tap.timeStamp - first.timeStamp < DOUBLE_TAP_MS && Math.hypot(tap.clientX - first.clientX, tap.clientY - first.clientY) < GRAB_PIXELS;

const svg = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);

export class Measuring {
  #points = [];
  #pane = null;
  #slice;
  /** Where the keyboard would put the next mark. */
  #cross = null;
  #refused = false;
  #lastTap = null;
  #overlay = svg("svg");
  #path = this.#overlay.appendChild(svg("path"));

  constructor({ measure, unit }, viewer, onChange) {
    Object.assign(this, { measure, tool: TOOLS[measure], unit, viewer, onChange });
    this.#overlay.classList.add("marks");
    this.#overlay.ariaHidden = "true";
  }

  set active(isActive) {
    this.#overlay.classList.toggle("active", isActive);
  }

  get #isComplete() {
    return this.#points.length === this.tool.steps.length;
  }

  /** As text, or "" until it is complete. */
  get value() {
    if (!this.#isComplete) return "";
    const { image, view } = this.#pane;
    const points = this.#points.map(([x, y]) => [x, (y * image.naturalHeight) / image.naturalWidth]);
    if (this.tool.lines.some(([a, b]) => !Math.hypot(...from(points[a], points[b])))) return "";
    const value = this.tool.value(points);
    if (this.measure !== "length") return value.toFixed(1);
    return String(Number(((value * view.width * view.spacing) / MILLIMETRES[this.unit]).toPrecision(4)));
  }

  get hint() {
    if (!this.viewer.pictures.some((pane) => this.#canMeasure(pane))) return "This picture has no scale, so it cannot be measured. Choose Cannot assess.";
    if (this.#refused) return "That picture has no scale. Measure on another view.";
    return this.#isComplete ? "Drag a mark to adjust it, or clear them." : `Mark ${this.tool.steps[this.#points.length]}.`;
  }

  #canMeasure(pane) {
    return this.measure !== "length" || pane.view.spacing > 0;
  }

  #isOn(pane) {
    return pane === this.#pane && pane.drawn === this.#slice;
  }

  /** All marks are on one picture or slice, so going to another starts afresh. */
  #moveTo(pane) {
    this.#refused = !this.#canMeasure(pane);
    if (this.#refused) this.onChange();
    if (this.#refused || this.#isOn(pane)) return !this.#refused;
    this.remove();
    [this.#pane, this.#slice, this.#points] = [pane, pane.drawn, []];
    pane.shown.after(this.#overlay);
    pane.watchers.add(this.#draw);
    return true;
  }

  #nearest(point) {
    const { width, height } = this.#pane.shown.getBoundingClientRect();
    const distances = this.#points.map(([x, y]) => Math.hypot((x - point[0]) * width, (y - point[1]) * height));
    return [distances.indexOf(Math.min(...distances)), Math.min(...distances)];
  }

  #mark(point) {
    this.#points[this.#isComplete ? this.#nearest(point)[0] : this.#points.length] = point;
    this.#changed();
  }

  #shifted([x, y], right, down) {
    const { width, height } = this.#pane.shown.getBoundingClientRect();
    return [clamp(x + right / width, 0, 1), clamp(y + down / height, 0, 1)];
  }

  /** A double tap sets one mark, and a stray tap cannot spoil a finished measurement. */
  tap(pane, event) {
    if (this.#isComplete || isSecondHalf(event, this.#lastTap)) return;
    this.#lastTap = event;
    const point = pointOf(pane, event);
    if (point.some((share) => share < 0 || share > 1) || !this.#moveTo(pane)) return;
    this.#cross = null;
    this.#mark(point);
  }

  /** A function that drags the mark under the pointer, if there is one. */
  grab(pane, event) {
    if (!this.#isComplete || !this.#isOn(pane)) return null;
    const [nearest, distance] = this.#nearest(pointOf(pane, event));
    if (distance > GRAB_PIXELS) return null;
    return (right, down) => {
      this.#points[nearest] = this.#shifted(this.#points[nearest], right, down);
      this.#changed();
    };
  }

  /** The arrows move a cross, a pixel at a time with Shift, and Space marks its place. */
  actionFor(name, { shiftKey, repeat }) {
    if (name === "delete") return () => this.clear();
    if (!(name in ARROWS || name === " ") || !this.viewer.active) return null;
    // Until the cross is out, up and down still scroll a stack.
    if (!this.#cross && this.viewer.stacks.length && ARROWS[name]?.[1]) return null;
    return () => {
      const [pane, wasOut] = [this.viewer.active, this.#cross];
      if (!this.#moveTo(pane)) return;
      const { x, y, width, height } = pane.element.getBoundingClientRect();
      this.#cross ??= pointOf(pane, { clientX: x + width / 2, clientY: y + height / 2 });
      if (name !== " ") this.#cross = this.#shifted(this.#cross, ...ARROWS[name].map((step) => step * (shiftKey ? 1 : STEP_PIXELS)));
      else if (wasOut && !repeat) this.#mark(this.#cross);
      this.#changed();
    };
  }

  clear() {
    [this.#points, this.#cross] = [[], null];
    this.#changed();
  }

  remove() {
    this.#overlay.remove();
    this.#pane?.watchers.delete(this.#draw);
  }

  #changed() {
    this.#draw();
    this.onChange();
  }

  #draw = () => {
    if (!this.#pane) return;
    const [frame, box] = [this.#pane.element, this.#pane.shown].map((each) => each.getBoundingClientRect());
    const at = ([x, y]) => `${box.x - frame.x + x * box.width} ${box.y - frame.y + y * box.height}`;
    const points = this.#isOn(this.#pane) ? this.#points : [];
    const lines = this.tool.lines.filter(([, end]) => points[end]).map(([a, b]) => `M${at(points[a])}L${at(points[b])}`);
    const rings = points.map((point) => `M${at(point)}m-7 0a7 7 0 1 0 14 0a7 7 0 1 0 -14 0`);
    const cross = this.#cross ? `M${at(this.#cross)}m-16 0h12m8 0h12m-16 -16v12m0 8v12` : "";
    this.#path.setAttribute("d", [...lines, ...rings, cross].join(""));
  };
}

function pointOf(pane, { clientX, clientY }) {
  const { x, y, width, height } = pane.shown.getBoundingClientRect();
  return [(clientX - x) / width, (clientY - y) / height];
}
