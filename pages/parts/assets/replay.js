const PACES = [1, 2, 5, 10, 30, 60, 120, 300];
const USUAL_LENGTH_S = 40; // the replay opens at the slowest pace that ends within this time
const RIPPLE_S = 1.2;
const EVENTS_LISTED = 3;
const WHITE = [255, 255, 255];

function minutes(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

const disc = (position, radius, colour) => ({ kind: "dot", position, radius, colour, rim: WHITE });

/** A ripple spreads from an event that has just happened. */
function eventShapes({ position, colour, at }, now, pace) {
  const age = (now - at) / pace / RIPPLE_S;
  const ripple = { kind: "dot", position, radius: 8 + 26 * age, colour: colour.with(3, 128 * (1 - age)) };
  return position ? [...(age < 1 ? [ripple] : []), disc(position, 7, colour)] : [];
}

function between([longitude, latitude], to, share) {
  const east = ((to[0] - longitude + 540) % 360) - 180;
  return [longitude + share * east, latitude + share * (to[1] - latitude)];
}

function listEvents(list, events) {
  if (list.dataset.count === String(events.length)) return;
  list.dataset.count = events.length;
  const items = events.slice(-EVENTS_LISTED).map((event) => {
    const item = document.createElement("li");
    item.textContent = event.text;
    item.style.borderColor = css(event.colour);
    return item;
  });
  list.replaceChildren(...items);
}

export default function ({ parentElement, data }) {
  parentElement.endReplay?.(); // Streamlit calls this again for new data or a new theme, and ends only the last call
  const [button, slider, pace, stage, canvas, speed, doing, list] = "button input select .stage canvas strong span ol"
    .split(" ")
    .map((selector) => parentElement.querySelector(selector));
  const { path, colour } = data;
  const view = new View(canvas, data.view);
  const events = data.events.toSorted((one, other) => one.at - other.at);
  const length = data.time.at(-1);
  let now = 0;
  let frame = null;

  function draw() {
    const last = data.time.findLastIndex((time) => time <= now);
    const next = Math.min(last + 1, path.length - 1);
    const share = (now - data.time[last]) / (data.time[next] - data.time[last] || 1);
    const here = between(path[last], path[next], share);
    const detected = events.filter((event) => event.at <= now);

    const shapes = [
      { kind: "line", path: [...path.slice(0, last + 1), here], colour, width: 5 },
      ...detected.flatMap((event) => eventShapes(event, now, pace.value)),
      disc(here, 10, colour),
      disc(here, 3.5, WHITE),
    ];
    view.measure();
    drawShapes(shapes.map(placed), view);

    const maneuver = data.maneuvers.find(([start, end]) => start <= now && now <= end);
    speed.textContent = data.speed[last] < 0 ? "" : `${Math.round(data.speed[last])} ${data.speedUnit}`;
    const clock = data.clock && new Date(data.clock + 1000 * now).toISOString().slice(11, 19);
    doing.textContent = [clock, `${minutes(now)} of ${minutes(length)}`, maneuver?.[2]].filter(Boolean).join(" · ");
    slider.value = now;
    listEvents(list, detected);
  }

  function pause() {
    cancelAnimationFrame(frame);
    frame = null;
    button.textContent = "Play";
  }

  function play(before) {
    button.textContent = "Pause";
    frame = requestAnimationFrame((moment) => {
      now = Math.min(length, now + ((moment - (before ?? moment)) / 1000) * pace.value);
      draw();
      now < length ? play(moment) : pause();
    });
  }

  button.onclick = () => {
    if (frame) return pause();
    if (now >= length) now = 0;
    play();
  };
  slider.oninput = () => {
    now = Math.min(length, slider.valueAsNumber);
    draw();
  };
  slider.max = Math.ceil(length);
  pace.replaceChildren(...PACES.map((times) => new Option(`${times}×`, times)));
  pace.value = PACES.find((times) => length / times <= USUAL_LENGTH_S) ?? PACES.at(-1);
  stage.style.height = `${data.height}px`;
  const resizes = new ResizeObserver(draw);
  resizes.observe(stage);
  return (parentElement.endReplay = () => {
    pause();
    resizes.disconnect();
  });
}
