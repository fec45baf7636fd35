// The explanation of a verdict. The camera and a finished session both draw it.
const LEVELS = ["low", "medium", "high"];
const HEADLINES = { low: "Low attention", medium: "Medium attention", high: "High attention" };
const MEANINGS = { low: "Looks drowsy or distracted", medium: "Looks a little tired or distracted", high: "Looks awake and focused" };
const EYES_UNSEEN = "DriveLens may miss closed eyes. Sunglasses, glare, hair, blur or poor light can hide them.";
const MOST_REASONS = 5;
const FULL_STRENGTH = 0.45; // a rule that adds this much to a score fills its bar

const percent = (share) => `${(100 * Math.min(Math.max(share, 0), 1)).toFixed(2)}%`;
const titled = (word) => word[0].toUpperCase() + word.slice(1);

/** Children are only ever added as nodes or text, never as markup. */
function make(tag, attributes = {}, ...children) {
  const drawn = ["svg", "path", "rect"].includes(tag);
  const node = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** Its x and y both run from 0 to 1, with y upwards. */
function unitSquare(...shapes) {
  return make("svg", { viewBox: "0 -1 1 1", preserveAspectRatio: "none", "aria-hidden": true }, ...shapes);
}

function filledCurve(tone, points) {
  const line = `M${points.map(([x, y]) => `${x},${-y}`).join("L")}`;
  return [
    make("path", { class: `area ${tone}`, d: `${line}V0H${points[0][0]}Z` }),
    make("path", { class: `line ${tone}`, d: line }),
  ];
}

function setHeadline(headline, tone, title, meaning) {
  headline.className = `headline ${tone}`;
  headline.querySelector("h2").textContent = title;
  headline.querySelector("p").textContent = meaning;
}

const isStated = (verdict) => verdict.eyes_seen || verdict.level === "low" || verdict.hand_at_ear;

function headlineOf(verdict) {
  const { level, eyes_seen: eyesSeen, overruled, hand_at_ear: calling } = verdict;
  if (!isStated(verdict)) return ["none", "Eyes not clearly visible", EYES_UNSEEN];
  const caveats = [
    calling ? "A hand is at the ear, as in a phone call" : overruled && "Attention always counts as low during an alert",
    !eyesSeen && "The eyes are not clearly visible, and may be closed",
  ];
  return [level, HEADLINES[level], `${[MEANINGS[level], ...caveats].filter(Boolean).join(". ")}.`];
}

/** Maps values to 0-1, with a margin beyond the outer knots, and gives each category's outline. */
function categoryShapes({ knots }, fuzzy) {
  const margin = (knots.at(-1) - knots[0]) * (fuzzy ? 0.08 : 1) || 1;
  const at = (value) => (value - knots[0] + margin) / (knots.at(-1) - knots[0] + 2 * margin);
  const edges = [0, ...knots.map(at), 1];
  const outlines = fuzzy
    ? knots.map((_, i) => [[edges[i], +(i === 0)], [edges[i + 1], 1], [edges[i + 2], +(i === knots.length - 1)]])
    : edges.slice(1).map((end, i) => [[edges[i], 0], [edges[i], 1], [end, 1], [end, 0]]);
  return { at, outlines };
}

function inUnit(value, unit) {
  return unit ? `${Math.round(unit === "%" ? 100 * value : value)}${unit}` : value.toPrecision(2);
}

class Explanation {
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
  }

  setBackdrop({ grid, curves, inputs, fuzzy, window_s }) {
    this.along = (place) => (place - grid[0]) / (grid.at(-1) - grid[0]);
    this.marker = make("div", { class: "now", hidden: "" }, make("span"));
    const shapes = LEVELS.flatMap((level) => filledCurve(level, grid.map((x, i) => [this.along(x), curves[level][i]])));
    const names = LEVELS.filter((level) => curves[level].some(Boolean)).map((level) => {
      const weights = curves[level].map((share) => share ** 4);
      const centre = weights.reduce((sum, w, i) => sum + w * grid[i], 0) / weights.reduce((sum, w) => sum + w);
      return make("b", { style: `left:${percent(this.along(centre))}` }, titled(level));
    });
    this.find(".functions").replaceChildren(unitSquare(...shapes), ...names, this.marker);
    this.find(".window").textContent = `· the strongest signs in the last ${window_s} seconds`;
    this.inputs = inputs.map((input) => this.inputChart(input, fuzzy));
    this.find(".inputs").replaceChildren(...this.inputs.map(({ node }) => node));
  }

  inputChart(input, fuzzy) {
    const { at, outlines } = categoryShapes(input, fuzzy);
    const [marker, value] = [make("div", { class: "now", hidden: "" }), make("b")];
    const curves = outlines.flatMap((outline, index) => filledCurve(input.towards[index], outline));
    const ends = [input.knots[0], input.knots.at(-1)].map((knot) => make("small", {}, inUnit(knot, input.unit)));
    const node = make(
      "div",
      { class: "input" },
      make("div", {}, input.name),
      make("div", { class: "ends" }, make("small", {}, input.statistic), value),
      make("div", { class: "plot" }, unitSquare(...curves), marker),
      make("div", { class: "ends" }, ...ends),
    );
    return { node, marker, value, at, unit: input.unit };
  }

  /** Without a verdict, `absence` says why there is none. */
  show(verdict, moment, absence) {
    const rule = verdict?.hand_at_ear ? "A hand at the ear" : "An alert";
    this.find(".reasons").replaceChildren(
      ...(verdict?.overruled ? [this.reason({ words: rule, towards: verdict.level, strength: FULL_STRENGTH })] : []),
      ...(verdict?.reasons.slice(0, MOST_REASONS - verdict.overruled).map((reason) => this.reason(reason)) ?? [make("li", { class: "note" }, absence)]),
    );
    this.marker.hidden = !verdict || verdict.place === null || !isStated(verdict);
    this.marker.style.left = percent(this.along(verdict?.place));
    this.marker.firstChild.textContent = moment;
    this.marker.style.borderLeftStyle = verdict?.at_edge ? "dashed" : "";
    const scores = verdict?.scores.map((score, index) => `${LEVELS[index]} ${score.toFixed(2).replace("-", "−")}`);
    this.find(".scores").textContent = scores ? `At this moment, the rules add up to these scores: ${scores.join(", ")}.` : "";
    this.inputs.forEach(({ marker, value, at, unit }, index) => {
      const now = verdict?.values[index] ?? null;
      marker.hidden = now === null;
      marker.style.left = percent(at(now));
      value.textContent = now === null ? "not seen" : inUnit(now, unit);
    });
  }

  reason({ words, towards, strength }) {
    const bar = make("div", { class: "bar" }, make("i", { style: `width:${percent(strength / FULL_STRENGTH)}` }));
    return make("li", { class: towards }, words, make("span", {}, `suggests ${towards}`), bar);
  }
}
