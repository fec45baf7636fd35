// Which part of the world a canvas shows. A place is [x, y] in Web Mercator, from 0 to 1 across the world.
const WORLD_PX = 512; // at zoom 0
const MAX_ZOOM = 20;
const MAX_LATITUDE = 85.0511;
const EQUATOR_M = 40075017;

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function project([longitude, latitude]) {
  const north = Math.asinh(Math.tan((clamp(latitude, -MAX_LATITUDE, MAX_LATITUDE) * Math.PI) / 180));
  return [longitude / 360 + 0.5, 0.5 - north / (2 * Math.PI)];
}

function unproject([x, y]) {
  return [(x - Math.floor(x) - 0.5) * 360, (Math.atan(Math.sinh((0.5 - y) * 2 * Math.PI)) * 180) / Math.PI];
}

class View {
  /** Until the viewer moves it, it zooms out as far as it must to show `span`, a share of the world's width. */
  constructor(canvas, { longitude, latitude, zoom, span }) {
    Object.assign(this, { canvas, zoom, centre: project([longitude, latitude]), size: [0, 0] });
    this.fit = span && { zoom, span };
  }

  get worldPx() {
    return WORLD_PX * 2 ** this.zoom;
  }

  /** Notes the size of the canvas. False if it has none, as in a closed tab. */
  measure() {
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight];
    if (this.fit) this.zoom = clamp(Math.log2(this.size[0] / WORLD_PX / this.fit.span), 0, this.fit.zoom);
    return this.size.every(Boolean);
  }

  /** Gives the canvas the screen's own pixels, which also clears it. */
  clearedPen() {
    const { canvas } = this;
    [canvas.width, canvas.height] = this.size.map((length) => Math.round(length * devicePixelRatio));
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  placeAt(pixel) {
    return pixel.map((at, axis) => (at - this.size[axis] / 2) / this.worldPx + this.centre[axis]);
  }

  pixelsOf(metres, [, y]) {
    return (metres / EQUATOR_M) * this.worldPx * Math.cosh((0.5 - y) * 2 * Math.PI);
  }

  /** The world repeats sideways. For each copy of the box that is in sight, a function from its places to pixels. */
  *sightings([west, north, east, south], marginPx) {
    const scale = this.worldPx;
    const margin = marginPx / scale;
    const [[left, top], [right, bottom]] = [this.placeAt([0, 0]), this.placeAt(this.size)];
    if (south < top - margin || north > bottom + margin) return;
    for (let copy = Math.ceil(left - margin - east); copy <= right + margin - west; copy++) {
      yield ([x, y]) => [(x + copy - left) * scale, (y - top) * scale];
    }
  }

  /** Zooms, and brings what lay under one pixel under another. */
  move(from, to, zoomBy = 0) {
    const held = this.placeAt(from);
    this.fit = null;
    this.zoom = clamp(this.zoom + zoomBy, 0, MAX_ZOOM);
    const [x, y] = this.placeAt(to).map((at, axis) => this.centre[axis] + held[axis] - at);
    this.centre = [x, clamp(y, 0, 1)];
  }
}
