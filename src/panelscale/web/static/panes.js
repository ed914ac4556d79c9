// One text, or one picture with zoom, pan, window and level.

import { make } from "./dom.js";
import { download } from "./http.js";
import { Levels } from "./levels.js";
import { written } from "./writing.js";

const MOST_ZOOM = 16;
const NOT_DEEPENED = "The full picture did not load, so the window is unchanged and zoom adds no detail. Try again.";
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class TextPane {
  constructor(view) {
    this.view = view;
    this.element = make("div", { className: "pane text", tabIndex: 0 });
    this.element.append(written("p", view.text));
  }

  panBy(right, down) {
    this.element.scrollTop -= down;
  }
}

export class PicturePane {
  /** Each is called whenever the picture has been drawn anew. */
  watchers = new Set();

  static async load(view, label) {
    const image = Object.assign(new Image(), { alt: label, decoding: "sync" });
    image.src = URL.createObjectURL(await (await download(`${view.url}/screen`)).blob());
    await image.decode();
    return new this(view, image);
  }

  constructor(view, image) {
    Object.assign(this, { view, image });
    this.element = make("div", { className: "pane picture" });
    this.fault = make("p", { className: "fault warning", role: "alert" }, NOT_DEEPENED);
    this.element.append(image);
    this.reset();
  }

  /** The picture's element, which is the first in the pane. */
  get shown() {
    return this.element.firstChild;
  }

  reset() {
    const [level, width] = this.view.window;
    // x and y are the picture's offset from the middle of the pane, in CSS pixels.
    Object.assign(this, { zoom: 1, x: 0, y: 0, level, width });
    this.redraw();
  }

  zoomBy(factor, aboutX, aboutY) {
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const growth = zoom / this.zoom - 1;
    this.zoom = zoom;
    this.panBy((this.x - aboutX) * growth, (this.y - aboutY) * growth);
    if (zoom > 1) this.deepen();
  }

  panBy(right, down) {
    const { offsetWidth, offsetHeight } = this.shown;
    const slack = (size) => (size * (this.zoom - 1)) / 2;
    this.x = clamp(this.x + right, -slack(offsetWidth), slack(offsetWidth));
    this.y = clamp(this.y + down, -slack(offsetHeight), slack(offsetHeight));
    this.redraw();
  }

  windowBy(brighter, harder) {
    this.level = clamp(this.level - brighter * Math.min(this.width, 1), 0, 1);
    this.width = clamp(this.width * Math.exp(-2 * harder), 0.005 * this.view.window[1], 4);
    this.redraw();
    this.deepen();
  }

  deepen() {
    this.deepening ??= download(`${this.view.url}/full`, 300_000)
      .then(async (response) => {
        this.show(await response.arrayBuffer());
        this.fault.remove();
      })
      .catch(() => {
        this.deepening = null;
        this.element.append(this.fault);
      });
  }

  /** Show these pixels at full depth. */
  show(buffer) {
    if (this.levels) this.levels.read(buffer);
    else this.levels = new Levels(buffer);
    Object.assign(this.levels.canvas, { role: "img", ariaLabel: this.image.alt });
    // At once, or a slice that is ready just after a frame's drawing would be passed over.
    this.levels.draw(this.level, this.width);
    this.redraw();
  }

  release() {
    URL.revokeObjectURL(this.image.src);
    this.image.removeAttribute("src");
    if (this.levels) this.levels.canvas.width = 0; // Tablets allow canvases little memory.
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.levels?.draw(this.level, this.width);
      const shown = this.levels?.canvas ?? this.image;
      shown.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.zoom})`;
      if (shown !== this.shown) this.shown.replaceWith(shown);
      for (const watcher of this.watchers) watcher();
    });
  }
}
