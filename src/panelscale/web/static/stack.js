// A stack of slices. While it is on the screen it holds them all, still compressed, and unpacks the one in view.

import { make } from "./dom.js";
import { beforeRetry, download } from "./http.js";
import { clamp, PicturePane } from "./panes.js";

// The level and the width of each, in Hounsfield units.
const WINDOWS = { Bone: [450, 1800], "Soft tissue": [40, 400], Lung: [-600, 1500] };
const AIR = -1024;
const MOST_AT_ONCE = 16;
const PIXELS_AT_ONCE = 4_200_000;
const NOT_LOADED = "Some slices did not load. Trying again…";

async function unpack(packed) {
  const size = new DataView(packed.buffer, packed.byteOffset + packed.length - 4).getUint32(0, true); // gzip ends with it
  const { readable, writable } = new DecompressionStream("gzip");
  const [reader, writer, bytes] = [readable.getReader(), writable.getWriter(), new Uint8Array(size)];
  writer.write(packed).then(() => writer.close());
  for (let filled = 0; filled < size; ) {
    const { value } = await reader.read();
    bytes.set(value, filled);
    filled += value.length;
  }
  return bytes.buffer;
}

export class StackPane extends PicturePane {
  /** The slice that is wanted, and the one that is drawn. */
  at = this.view.slices >> 1;
  drawn = this.at;
  #slices = null;
  #unpacking = false;
  #remainder = 0;

  constructor(view, image) {
    super(view, image);
    this.fault.textContent = NOT_LOADED;
    this.slider = make("input", { type: "range", min: 0, max: view.slices - 1, tabIndex: -1, ariaLabel: "Slice" });
    this.slider.oninput = () => this.scrollBy(this.slider.valueAsNumber - this.at);
    this.slider.onchange = () => this.slider.blur();
    this.counter = make("span", { className: "counter" });
    const button = (name) => make("button", { onclick: () => this.#useWindow(name) }, name);
    this.windows = view.hounsfield ? Object.keys(WINDOWS).map(button) : [];
    this.element.classList.add("stack");
    this.element.append(make("div", { className: "controls" }, ...this.windows, this.slider, this.counter));
    this.watchers.add(() => this.#tell());
    this.#tell();
  }

  /** A part of a slice is kept for the next call, as a finger or a trackpad moves a little at a time. */
  scrollBy(slices) {
    const whole = Math.trunc((this.#remainder += slices));
    this.#remainder -= whole;
    this.at = clamp(this.at + whole, 0, this.view.slices - 1);
    this.#catchUp();
  }

  nextWindow() {
    const now = this.windows.findIndex(({ ariaPressed }) => ariaPressed === "true");
    this.windows[(now + 1) % this.windows.length]?.click();
  }

  #shares(name) {
    return [(WINDOWS[name][0] - AIR) / this.view.white, WINDOWS[name][1] / this.view.white];
  }

  #useWindow(name) {
    [this.level, this.width] = this.#shares(name);
    this.#tell();
    this.redraw();
  }

  deepen() {} // Slices come at full depth.

  /** Fetch the slices, always those nearest to the one that is wanted. */
  async enter() {
    const slices = (this.#slices = new Array(this.view.slices));
    const count = clamp(Math.floor(PIXELS_AT_ONCE / this.view.width ** 2), 1, MOST_AT_ONCE);
    const starts = Array.from({ length: Math.ceil(slices.length / count) }, (_, batch) => batch * count);
    const distance = (start) => Math.abs(start + (count - 1) / 2 - this.at);
    this.element.ariaBusy = "true";
    while (starts.length && slices === this.#slices) {
      let [at] = starts.sort((a, b) => distance(a) - distance(b));
      const buffer = await download(`${this.view.url}/slices?at=${at}&count=${count}`, 120_000).then((reply) => reply.arrayBuffer()).catch(() => null);
      if (!buffer) {
        this.element.append(this.fault);
        await beforeRetry();
        continue;
      }
      starts.shift();
      for (let offset = 0; offset < buffer.byteLength; offset += 4 + slices[at++].length) {
        slices[at] = new Uint8Array(buffer, offset + 4, new DataView(buffer).getUint32(offset, true));
      }
      this.fault.remove();
      this.#catchUp();
    }
    if (slices === this.#slices) this.element.ariaBusy = "false";
  }

  leave() {
    this.#slices = null;
  }

  async #catchUp() {
    if (this.#unpacking) return;
    this.#unpacking = true;
    while (this.#slices?.[this.at] && (this.at !== this.drawn || !this.levels)) {
      const { at } = this;
      this.show(await unpack(this.#slices[at]));
      this.drawn = at;
    }
    this.#unpacking = false;
    this.#tell();
  }

  #tell() {
    const behind = this.at !== this.drawn && !this.#slices?.[this.at];
    this.slider.value = this.at;
    this.counter.textContent = behind ? "Loading…" : `${this.drawn + 1} / ${this.view.slices}`;
    this.element.classList.toggle("behind", behind);
    for (const button of this.windows) {
      const [level, width] = this.#shares(button.textContent);
      button.ariaPressed = String(level === this.level && width === this.width);
    }
  }
}
