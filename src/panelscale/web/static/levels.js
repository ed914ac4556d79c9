// A picture at full depth, drawn through a window. The format is that of images/encoding.py.

export class Levels {
  #drawn = false;

  constructor(buffer) {
    const [width, height, channels, white] = new Uint32Array(buffer, 0, 4);
    Object.assign(this, { white, levels: new Uint16Array(width * height * channels), shades: new Uint8ClampedArray(white + 1) });
    this.canvas = Object.assign(document.createElement("canvas"), { width, height });
    this.pixels = new ImageData(width, height);
    this.pixels.data.fill(255);
    this.read(buffer);
  }

  /** Take the place of the picture with another of the same size and depth, such as the next slice. */
  read(buffer) {
    const [width, height, channels] = new Uint32Array(buffer, 0, 3);
    const row = width * channels;
    const count = row * height;
    if (count !== this.levels.length) this.levels = new Uint16Array(count);
    const { levels } = this;
    const bytes = new Uint8Array(buffer, 16);
    const deep = this.white > 255;
    const wrap = deep ? 0xffff : 0xff;
    for (let i = 0; i < count; i++) {
      levels[i] = (bytes[i] + (deep ? bytes[count + i] << 8 : 0) + (i < row ? 0 : levels[i - row])) & wrap;
    }
    this.channels = channels;
    this.#drawn = false;
  }

  /** `level` and `width` are shares of the range from black to white. */
  draw(level, width) {
    const { levels, channels, white, shades } = this;
    if (this.level !== level || this.width !== width) {
      Object.assign(this, { level, width });
      for (let at = 0; at <= white; at++) shades[at] = 255 * ((at / white - level) / width + 0.5);
    } else if (this.#drawn) return;
    const out = this.pixels.data;
    const step = channels === 3 ? 1 : 0;
    for (let from = 0, to = 0; from < levels.length; from += channels, to += 4) {
      out[to] = shades[levels[from]];
      out[to + 1] = shades[levels[from + step]];
      out[to + 2] = shades[levels[from + 2 * step]];
    }
    this.canvas.getContext("2d").putImageData(this.pixels, 0, 0);
    this.#drawn = true;
  }
}
