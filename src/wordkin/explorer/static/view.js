// Which part of a map is in the frame. Both axes have one scale.

const MARGINS = 1.14;
const CLOSEST = 200; // times the whole map's scale
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class View {
  // A zoom is [left, right, bottom, top] in the map's units, or null for the whole map.
  constructor({ x, y }, zoom, width, height) {
    const whole = [Math.min(...x), Math.max(...x), Math.min(...y), Math.max(...y)];
    const fitting = ([left, right, bottom, top]) => Math.max((right - left) / width, (top - bottom) / height);
    const widest = MARGINS * fitting(whole) || 1;
    Object.assign(this, { width, height, widest });
    this.perPixel = zoom ? clamp(fitting(zoom), widest / CLOSEST, widest) : widest;
    const [left, right, bottom, top] = this.isWhole ? whole : zoom;
    this.x = clamp((left + right) / 2, whole[0], whole[1]);
    this.y = clamp((bottom + top) / 2, whole[2], whole[3]);
  }

  get isWhole() {
    return this.perPixel > 0.999 * this.widest;
  }

  get zoom() {
    return this.isWhole ? null : this.moved(0, 0);
  }

  toPixels(x, y) {
    return { x: this.width / 2 + (x - this.x) / this.perPixel, y: this.height / 2 - (y - this.y) / this.perPixel };
  }

  // The zoom after the picture has grown around a pixel, and then moved by some.
  moved(right, down, growth = 1, around = { x: this.width / 2, y: this.height / 2 }) {
    const perPixel = clamp(this.perPixel / growth, this.widest / CLOSEST, this.widest);
    const x = this.x + (around.x - this.width / 2) * (this.perPixel - perPixel) - right * perPixel;
    const y = this.y - (around.y - this.height / 2) * (this.perPixel - perPixel) + down * perPixel;
    const [across, up] = [this.width, this.height].map((pixels) => (pixels * perPixel) / 2);
    return [x - across, x + across, y - up, y + up];
  }
}
