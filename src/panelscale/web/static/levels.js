// A picture at full depth, drawn through a window. The format is that of images/encoding.py.

export class Levels {
  constructor(buffer) {
    const [width, height, channels, white] = new Uint32Array(buffer, 0, 4);
    const row = width * channels;
    const count = row * height;
    const bytes = new Uint8Array(buffer, 16);
    const deep = white > 255;
    const levels = deep ? new Uint16Array(count) : new Uint8Array(count);
    for (let i = 0; i < count; i++) {
      levels[i] = bytes[i] + (deep ? bytes[count + i] << 8 : 0) + (i < row ? 0 : levels[i - row]);
    }
    Object.assign(this, { levels, channels, white });
    this.canvas = Object.assign(document.createElement("canvas"), { width, height });
    this.pixels = new ImageData(width, height);
    this.pixels.data.fill(255);
  }

  /** `level` and `width` are shares of the range from black to white. */
  draw(level, width) {
    if (this.level === level && this.width === width) return;
    Object.assign(this, { level, width });
    const { levels, channels, white } = this;
    const shade = new Uint8ClampedArray(white + 1).map((_, at) => 255 * ((at / white - level) / width + 0.5));
    const out = this.pixels.data;
    const step = channels === 3 ? 1 : 0;
    for (let from = 0, to = 0; from < levels.length; from += channels, to += 4) {
      out[to] = shade[levels[from]];
      out[to + 1] = shade[levels[from + step]];
      out[to + 2] = shade[levels[from + 2 * step]];
    }
    this.canvas.getContext("2d").putImageData(this.pixels, 0, 0);
  }
}
