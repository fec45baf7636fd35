// A map to click a zone's corners on, or one point. They are kept here, so that no click waits for the server.
const CORNER_PX = 5;

export default function ({ parentElement, data, setStateValue }) {
  const map = CanvasMap.in(parentElement);
  const { radiusM, look } = data;

  function show() {
    const { corners } = map;
    const outline = radiusM ? { kind: "dot", position: corners[0], radiusM } : { kind: "area", paths: [corners] };
    const dots = corners.map((position) => ({ kind: "dot", position, radius: CORNER_PX, colour: look.rim }));
    return map.show({ ...data, shapes: [...data.shapes, ...(dots.length ? [{ ...outline, ...look }] : []), ...dots] });
  }

  function setCorners(corners) {
    setStateValue("corners", (map.corners = corners));
    show();
    return true;
  }

  map.corners ??= data.corners;
  map.onClick = (_, position) => setCorners(radiusM ? [position] : [...map.corners, position]);
  map.canvas.ariaLabel = radiusM ? "Map. Click the place." : "Map. Click each corner of the zone.";
  map.undo ??= map.frame.appendChild(document.createElement("button"));
  Object.assign(map.undo, { className: "undo", textContent: "Undo corner", hidden: Boolean(radiusM) });
  map.undo.onclick = () => setCorners(map.corners.slice(0, -1));
  return show();
}
