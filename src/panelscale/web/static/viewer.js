// One or two cases side by side, with zoom, pan, window and level. Needs viewer.css.
// A case is {text}, or {url} where url/screen is a JPEG and url/full is the picture at full depth.

import { make } from "./dom.js";
import { download } from "./http.js";
import { Levels } from "./levels.js";
import { written } from "./writing.js";

const MOST_ZOOM = 16;
const NOT_DEEPENED = "The full picture did not load, so the window is unchanged and zoom adds no detail. Try again.";
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

class TextPane {
  constructor(text) {
    this.element = make("div", { className: "pane text", tabIndex: 0 });
    this.element.append(written("p", text));
  }

  panBy(right, down) {
    this.element.scrollTop -= down;
  }
}

class PicturePane {
  static async load(url, label) {
    const image = Object.assign(new Image(), { alt: label, decoding: "sync" });
    image.src = URL.createObjectURL(await download(`${url}/screen`));
    await image.decode();
    return new PicturePane(url, image);
  }

  constructor(url, image) {
    Object.assign(this, { url, image });
    this.element = make("div", { className: "pane picture" });
    this.fault = make("p", { className: "fault warning", role: "alert" }, NOT_DEEPENED);
    this.element.append(image);
    this.reset();
  }

  reset() {
    // x and y are the picture's offset from the middle of the pane, in CSS pixels.
    Object.assign(this, { zoom: 1, x: 0, y: 0, level: 0.5, width: 1 });
    this.#redraw();
  }

  zoomBy(factor, aboutX, aboutY) {
    const zoom = clamp(this.zoom * factor, 1, MOST_ZOOM);
    const growth = zoom / this.zoom - 1;
    this.zoom = zoom;
    this.panBy((this.x - aboutX) * growth, (this.y - aboutY) * growth);
    if (zoom > 1) this.#deepen();
  }

  panBy(right, down) {
    const { offsetWidth, offsetHeight } = this.element.firstChild;
    const slack = (size) => (size * (this.zoom - 1)) / 2;
    this.x = clamp(this.x + right, -slack(offsetWidth), slack(offsetWidth));
    this.y = clamp(this.y + down, -slack(offsetHeight), slack(offsetHeight));
    this.#redraw();
  }

  windowBy(brighter, harder) {
    this.level = clamp(this.level - brighter * Math.min(this.width, 1), 0, 1);
    this.width = clamp(this.width * Math.exp(-2 * harder), 0.005, 4);
    this.#redraw();
    this.#deepen();
  }

  #deepen() {
    this.deepening ??= download(`${this.url}/full`, 300_000)
      .then(async (blob) => {
        this.levels = new Levels(await blob.arrayBuffer());
        Object.assign(this.levels.canvas, { role: "img", ariaLabel: this.image.alt });
        this.fault.remove();
        this.#redraw();
      })
      .catch(() => {
        this.deepening = null;
        this.element.append(this.fault);
      });
  }

  #redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      this.levels?.draw(this.level, this.width);
      const shown = this.levels?.canvas ?? this.image;
      shown.style.transform = `translate(${this.x}px, ${this.y}px) scale(${this.zoom})`;
      if (shown !== this.element.firstChild) this.element.firstChild.replaceWith(shown);
    });
  }
}

export class Viewer {
  /** Resolves once every picture is decoded, so that showing `element` takes one frame. */
  static async load(cases) {
    const labels = cases.length === 2 ? ["Left picture", "Right picture"] : ["Picture"];
    const load = ({ text, url }, place) => (url ? PicturePane.load(url, labels[place]) : new TextPane(text));
    return new Viewer(await Promise.all(cases.map(load)));
  }

  constructor(panes) {
    this.panes = panes;
    this.pictures = panes.filter((pane) => pane instanceof PicturePane);
    this.element = make("div", { className: "viewer" });
    this.element.append(...panes.map((pane) => pane.element));
    const shapes = this.pictures.map(({ image }) => image.naturalWidth / image.naturalHeight);
    this.element.style.setProperty("--widest", Math.max(0, ...shapes));
  }

  /** Both pictures zoom together, so that they stay alike in size. */
  zoomBy(factor, aboutX = 0, aboutY = 0) {
    for (const pane of this.pictures) pane.zoomBy(factor, aboutX, aboutY);
  }

  panBy(right, down) {
    for (const pane of this.panes) pane.panBy(right, down);
  }

  scrollPages(pages) {
    for (const { element } of this.panes) element.scrollTop += 0.9 * pages * element.clientHeight;
  }

  windowBy(brighter, harder) {
    for (const pane of this.pictures) pane.windowBy(brighter, harder);
  }

  reset() {
    for (const pane of this.pictures) pane.reset();
  }

  release() {
    for (const { image, levels } of this.pictures) {
      URL.revokeObjectURL(image.src);
      if (levels) levels.canvas.width = 0; // Tablets allow canvases little memory.
    }
  }
}
