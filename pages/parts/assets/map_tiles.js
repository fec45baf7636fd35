// The roads that the server holds, fetched a square at a time and turned into shapes.
const TILES_KEPT = 120;
const RETRY_MS = 10_000;

function shapeOfFeature({ geometry: { type, coordinates }, properties }) {
  if (type === "Point") return placed({ kind: "label", position: coordinates, halo: true, ...properties });
  return placed({ kind: type === "Polygon" ? "area" : "line", paths: coordinates, ...properties });
}

class Tiles {
  #held = new Map(); // by address, with the one last looked at last
  #shown = { tiles: [] };
  loading = false;

  constructor(onArrival) {
    this.onArrival = onArrival;
  }

  /** Those of the zoom before stay until all that replace them are here, so the map never goes blank. */
  shapes({ address, zooms: [least, most] }, view) {
    const zoom = Math.min(Math.round(view.zoom), most);
    const theme = getComputedStyle(view.canvas).colorScheme === "dark" ? "dark" : "light";
    const squares = zoom < least ? [] : squaresInSight(view, zoom);
    const wanted = squares.map((square) => this.#tile(`${address}/${theme}/${zoom}/${square.join("/")}.json`));
    this.loading = wanted.some((tile) => !tile.shapes);
    if (!this.loading || zoom === this.#shown.zoom) this.#shown = { zoom, tiles: wanted };
    const shapes = this.#shown.tiles.flatMap((tile) => tile.shapes ?? []);
    return shapes.sort((one, other) => (one.kind === "label") - (other.kind === "label"));
  }

  #tile(address) {
    const tile = this.#held.get(address) ?? this.#fetch(address);
    this.#held.delete(address);
    this.#held.set(address, tile);
    if (this.#held.size > TILES_KEPT) this.#held.delete(this.#held.keys().next().value);
    return tile;
  }

  #fetch(address) {
    const tile = {};
    fetch(address)
      .then((response) => response.json())
      .then((features) => (tile.shapes = features.map(shapeOfFeature)))
      .catch(() => {
        tile.shapes = [];
        setTimeout(() => this.#held.delete(address), RETRY_MS);
      })
      .then(this.onArrival);
    return tile;
  }
}

function squaresInSight(view, zoom) {
  const across = 2 ** zoom;
  const corners = [view.placeAt([0, 0]), view.placeAt(view.size)];
  const [[left, top], [right, bottom]] = corners.map((corner) => corner.map((at) => Math.floor(at * across)));
  const squares = [];
  for (let x = left; x <= right; x++) {
    for (let y = Math.max(top, 0); y <= Math.min(bottom, across - 1); y++) squares.push([x & (across - 1), y]);
  }
  return squares;
}
