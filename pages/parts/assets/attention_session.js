const THINNEST = 0.002; // of the timeline, so that a short episode in a long session still shows
const TICKS = 4;

function clock(seconds) {
  const time = new Date(1000 * Math.floor(seconds)).toISOString();
  return seconds >= 3600 ? time.slice(11, 19) : time.slice(14, 19).replace(/^0/, "");
}

function lane({ name, spans, trace, tall }, duration) {
  const blocks = (spans ?? []).map(([tone, start, end]) => {
    const width = Math.max((end - start) / duration, THINNEST);
    return make("rect", { class: tone, x: start / duration, y: -1, width, height: 1 });
  });
  const steps = (trace ?? []).map((y, i) =>
    y === null ? "" : `${i && trace[i - 1] !== null ? "L" : "M"}${i / (trace.length - 1 || 1)},${-y}`,
  );
  const line = make("path", { class: "line none", d: steps.join("") });
  return make("div", { class: tall ? "lane tall" : "lane" }, make("small", {}, name), unitSquare(...blocks, line));
}

export default function ({ parentElement: root, data }) {
  const { duration, times, verdicts, lanes, backdrop, opening, fatigue, faces } = JSON.parse(data);
  const [slider, cursor] = [root.querySelector("input"), root.querySelector(".lanes .now")];
  const explanation = new Explanation(root);
  const ticks = Array.from({ length: TICKS + 1 }, (_, index) => make("small", {}, clock((duration * index) / TICKS)));
  const axis = make("div", { class: "ends" }, ...ticks);
  root.querySelector(".tracks").replaceChildren(...lanes.map((each) => lane(each, duration)), axis);
  explanation.setBackdrop(backdrop);
  const face = Object.assign(root.querySelector(".face"), { hidden: !faces });
  root.querySelector(".fatigue").hidden = !fatigue.length;

  slider.max = times.length - 1;
  slider.value = opening;
  slider.oninput = () => {
    const [verdict, moment] = [verdicts[slider.value], clock(times[slider.value])];
    const absence = "DriveLens needs to see a face for three seconds before it gives a level.";
    const [tone, title, meaning] = verdict ? headlineOf(verdict) : ["none", "No level", absence];
    const [trend] = fatigue.find(([, start, end]) => start <= times[slider.value] && times[slider.value] <= end) ?? [];
    setHeadline(root.querySelector(".headline"), tone, `${title} at ${moment}`, meaning + (trend ? ` The blinking suggests a driver who is ${trend}.` : ""));
    const points = Array.from(atob(faces?.[slider.value] ?? ""), (letter) => letter.charCodeAt() / 256);
    drawFace(face, points.some(Boolean) ? points : null, getComputedStyle(face).color, 3);
    explanation.show(verdict, moment, absence);
    cursor.style.left = percent(times[slider.value] / duration);
    cursor.firstChild.textContent = moment;
    slider.setAttribute("aria-valuetext", moment);
  };
  slider.oninput();
}
