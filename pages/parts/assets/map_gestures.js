// Mouse, fingers and keys, as calls of a map's `move`, `point` and `click`.
const CLICK_PX = 5; // a pointer that moves further is dragging the map
const REACH_PX = { mouse: 2, finger: 12 };
const WHEEL_PX_A_ZOOM = { scrolled: 150, pinched: 60 }; // a touchpad's pinch comes as a wheel with Ctrl
const LINE_PX = 40;
const KEYS = {
  ArrowLeft: [100, 0, 0],
  ArrowRight: [-100, 0, 0],
  ArrowUp: [0, 100, 0],
  ArrowDown: [0, -100, 0],
  "+": [0, 0, 1],
  "=": [0, 0, 1],
  "-": [0, 0, -1],
};

const pixelOf = (event) => [event.offsetX, event.offsetY];
const reachOf = (event) => REACH_PX[event.pointerType === "touch" ? "finger" : "mouse"];
const apart = (one, other) => Math.hypot(one[0] - other[0], one[1] - other[1]);

/** The middle of one finger or two, and how far apart they are. */
function gripOf(pointers) {
  const [one, other = one] = pointers.values();
  return { middle: one.map((at, axis) => (at + other[axis]) / 2), spread: apart(one, other) || 1 };
}

function followPointers(canvas, map) {
  const pointers = new Map();
  let dragged, clickWasUsed;
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    dragged = pointers.set(event.pointerId, pixelOf(event)).size > 1;
  };
  canvas.onpointermove = (event) => {
    if (!pointers.has(event.pointerId)) return map.point(pixelOf(event), reachOf(event));
    dragged ||= apart(pixelOf(event), pointers.get(event.pointerId)) > Math.max(CLICK_PX, reachOf(event));
    if (!dragged) return;
    const before = gripOf(pointers);
    const after = gripOf(pointers.set(event.pointerId, pixelOf(event)));
    map.move(before.middle, after.middle, Math.log2(after.spread / before.spread));
  };
  canvas.onpointerup = (event) => {
    if (pointers.delete(event.pointerId) && !dragged) clickWasUsed = map.click(pixelOf(event), reachOf(event));
  };
  canvas.onlostpointercapture = (event) => pointers.delete(event.pointerId);
  canvas.onpointerleave = (event) => event.pointerType === "touch" || map.point(null);
  canvas.ondblclick = (event) => clickWasUsed || map.move(pixelOf(event), pixelOf(event), event.shiftKey ? -1 : 1);
  // One finger may scroll the page, but two always move the map.
  canvas.addEventListener("touchmove", (event) => pointers.size > 1 && event.cancelable && event.preventDefault());
}

function followWheel(canvas, map) {
  canvas.onwheel = (event) => {
    event.preventDefault();
    const turned = event.deltaY * (event.deltaMode ? LINE_PX : 1);
    const zoomBy = -turned / WHEEL_PX_A_ZOOM[event.ctrlKey ? "pinched" : "scrolled"];
    map.move(pixelOf(event), pixelOf(event), clamp(zoomBy, -1, 1));
  };
}

function followKeysAndButtons(frame, map) {
  function press(key) {
    const [right, down, zoomBy] = KEYS[key];
    const [x, y] = [frame.clientWidth / 2, frame.clientHeight / 2];
    map.move([x, y], [x + right, y + down], zoomBy);
  }
  frame.onkeydown = (event) => {
    if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(event.key);
  };
  for (const button of frame.querySelectorAll("[data-key]")) button.onclick = () => press(button.dataset.key);
}
