// A map in the markup of map.html: its roads, its shapes and its tooltip.
const TOOLTIP_GAP_PX = 12;
const HIGHLIGHT_PX = 3; // added to the width of a line that is pointed at

class CanvasMap {
  /** Takes the shape and the longitude and latitude under a click, and says whether it had a use for them. */
  onClick = () => false;
  #tiles = new Tiles(() => this.#drawSoon());
  #resizes = new ResizeObserver(() => this.#draw());
  #pointer = null;
  #pointedAt;
  #nextFrame;

  /** Streamlit calls a component again with each change of data or theme, and the map must outlast that. */
  static in(root) {
    const frame = root.querySelector(".map");
    return (frame.map ??= new CanvasMap(frame));
  }

  constructor(frame) {
    this.frame = frame;
    [this.canvas, this.tooltip] = ["canvas", "[role=tooltip]"].map((selector) => frame.querySelector(selector));
    followPointers(this.canvas, this);
    followWheel(this.canvas, this);
    followKeysAndButtons(frame, this);
  }

  /** The map stays where the viewer put it until the scene asks for another view. Returns how to end it. */
  show(scene) {
    if (JSON.stringify(scene.view) !== JSON.stringify(this.scene?.view)) {
      this.view = new View(this.canvas, scene.view);
      this.#pointer = null;
    }
    Object.assign(this, { scene, shapes: scene.shapes.map(placed) });
    this.frame.parentElement.style.height = `${scene.height}px`;
    this.frame.inert = scene.still;
    this.frame.querySelector(".credit").hidden = !scene.tiles?.credited;
    this.#resizes.disconnect();
    this.#resizes.observe(this.canvas); // which draws it
    return () => this.#resizes.disconnect();
  }

  move(from, to, zoomBy) {
    this.view.move(from, to, zoomBy);
    this.#pointer = null;
    this.#drawSoon();
  }

  point(pixel, reachPx) {
    const before = this.#pointedAt;
    this.#pointer = pixel && { pixel, reachPx };
    this.#showTooltip();
    if (before !== this.#pointedAt && [before, this.#pointedAt].some((shape) => shape?.width)) this.#drawSoon();
  }

  click(pixel, reachPx) {
    this.point(pixel, reachPx); // a finger cannot hover
    return this.onClick(this.#pointedAt, unproject(this.view.placeAt(pixel)));
  }

  #showTooltip() {
    const { pixel, reachPx } = this.#pointer ?? {};
    const shape = (this.#pointedAt = pixel && shapeAt(pixel, this.shapes, this.view, reachPx));
    Object.assign(this.tooltip, { hidden: !shape, textContent: shape?.tooltip ?? "" });
    this.canvas.classList.toggle("pointing", Boolean(shape));
    if (!shape) return;
    const [left, top] = [this.tooltip.offsetWidth, this.tooltip.offsetHeight].map((length, axis) => {
      const after = pixel[axis] + TOOLTIP_GAP_PX;
      return after + length <= this.view.size[axis] ? after : Math.max(pixel[axis] - TOOLTIP_GAP_PX - length, 0);
    });
    this.tooltip.style.translate = `${left}px ${top}px`;
  }

  #drawSoon() {
    cancelAnimationFrame(this.#nextFrame);
    this.#nextFrame = requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    if (!this.view.measure()) return;
    this.#showTooltip();
    const roads = this.scene.tiles ? this.#tiles.shapes(this.scene.tiles, this.view) : [];
    const line = this.#pointedAt?.width ? [{ ...this.#pointedAt, width: this.#pointedAt.width + HIGHLIGHT_PX }] : [];
    drawShapes([...roads, ...this.shapes, ...line], this.view);
    this.canvas.ariaBusy = Boolean(this.scene.tiles) && this.#tiles.loading;
  }
}
