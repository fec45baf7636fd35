// Drawing the shapes that map_shapes.py describes, and finding the one under a pointer.
const MARGIN_PX = 150; // a label or a dot may reach into sight from so far outside
const RIM_PX = 1.5;
const HALO_PX = 3;
const SMALLEST_TEXT_PX = 4;

const css = ([red, green, blue, alpha = 255]) => `rgb(${red} ${green} ${blue} / ${alpha / 255})`;

/** Adds the shape's lines as places, each in one piece across the date line, and the box around them. */
function placed(shape) {
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  let before;
  const places = (shape.paths ?? [shape.path ?? [shape.position]]).map((path) =>
    path.map((position) => {
      const place = project(position);
      before = place[0] += Math.round((before ?? place[0]) - place[0]);
      for (const axis of [0, 1]) {
        box[axis] = Math.min(box[axis], place[axis]);
        box[axis + 2] = Math.max(box[axis + 2], place[axis]);
      }
      return place;
    }),
  );
  return { ...shape, places, box };
}

function trace(pen, lines, closed) {
  pen.beginPath();
  for (const line of lines) {
    line.forEach(([x, y], index) => (index ? pen.lineTo(x, y) : pen.moveTo(x, y)));
    if (closed) pen.closePath();
  }
}

function fillWithRim(pen, colour, rim) {
  pen.fillStyle = css(colour);
  pen.fill("evenodd");
  if (!rim) return;
  Object.assign(pen, { strokeStyle: css(rim), lineWidth: RIM_PX });
  pen.stroke();
}

const PAINTERS = {
  line(pen, lines, { colour, endColour, width }) {
    const ink = endColour ? pen.createLinearGradient(...lines[0][0], ...lines[0].at(-1)) : css(colour);
    if (endColour) [colour, endColour].forEach((each, end) => ink.addColorStop(end, css(each)));
    Object.assign(pen, { strokeStyle: ink, lineWidth: width });
    for (const line of lines) {
      trace(pen, [line]);
      pen.stroke();
    }
  },

  area(pen, rings, { colour, rim }) {
    trace(pen, rings, true);
    fillWithRim(pen, colour, rim);
  },

  dot(pen, [[pixel]], { colour, rim, radius, radiusM, places }, view) {
    pen.beginPath();
    pen.arc(...pixel, radius ?? view.pixelsOf(radiusM, places[0][0]), 0, 2 * Math.PI);
    fillWithRim(pen, colour, rim);
  },

  label(pen, [[[x, y]]], { text, colour, halo, size, sizeM, offset = [0, 0], angle = 0, places }, view, theme) {
    const height = sizeM ? Math.min(size, view.pixelsOf(sizeM, places[0][0])) : size;
    if (height < SMALLEST_TEXT_PX) return;
    pen.save();
    pen.translate(x + offset[0], y + offset[1]);
    pen.rotate((-angle * Math.PI) / 180);
    Object.assign(pen, { font: `${height}px sans-serif`, fillStyle: colour ? css(colour) : theme.color });
    Object.assign(pen, { strokeStyle: theme.backgroundColor, lineWidth: HALO_PX });
    if (halo) pen.strokeText(text, 0, 0);
    pen.fillText(text, 0, 0);
    pen.restore();
  },
};

/** The shape's lines in pixels, once for each time that it is in sight. */
function* inSight(shape, view) {
  const reach = shape.radiusM ? view.pixelsOf(shape.radiusM, shape.places[0][0]) : 0;
  for (const toPixel of view.sightings(shape.box, MARGIN_PX + reach)) {
    yield shape.places.map((line) => line.map(toPixel));
  }
}

/** Clears the view's canvas, and draws from the bottom up. */
function drawShapes(shapes, view) {
  const pen = view.clearedPen();
  const { color, backgroundColor } = getComputedStyle(view.canvas);
  Object.assign(pen, { lineCap: "round", lineJoin: "round", textAlign: "center", textBaseline: "middle" });
  for (const shape of shapes) {
    for (const lines of inSight(shape, view)) PAINTERS[shape.kind](pen, lines, shape, view, { color, backgroundColor });
  }
}

function distanceToSegment([x, y], [fromX, fromY], [toX, toY]) {
  const [right, down] = [toX - fromX, toY - fromY];
  const share = clamp(((x - fromX) * right + (y - fromY) * down) / (right ** 2 + down ** 2 || 1), 0, 1);
  return Math.hypot(x - fromX - share * right, y - fromY - share * down);
}

/** Of the shapes with a tooltip, the topmost under the pixel, or else the nearest within reach. */
function shapeAt(pixel, shapes, view, reachPx) {
  let found;
  for (const shape of shapes.filter((each) => each.tooltip)) {
    for (const line of [...inSight(shape, view)].flat()) {
      line.forEach((point, index) => {
        const gap = distanceToSegment(pixel, point, line[index + 1] ?? point) - (shape.radius ?? shape.width / 2);
        if (gap <= reachPx) [found, reachPx] = [shape, Math.max(gap, 0)];
      });
    }
  }
  return found;
}
