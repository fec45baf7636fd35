// The live view. Each answer from the server redraws it, with no run of the page's script.
const BEEPS = { 1: [660, 1200], 2: [880, 500], 3: [1100, 250] }; // by stage: hertz, and milliseconds between beeps
const SILENCE_BEEP = [330, 600]; // lower than any alert, so that a driver who is not looking can tell them apart
const NOTICE_MS = [2500, 60]; // for a notice, and more for each of its letters
const PAUSED = "The recording is paused, so you get no alerts. Press Carry on, or press Stop to review it.";
const LEFT = "The camera stopped because you left its tab, so you get no alerts. Go back to Camera to carry on.";
const FATIGUE = { high: ["Alert", 1 / 3], medium: ["Tiring", 2 / 3], low: ["Drowsy", 1] };
const PLACES = { looking_away: "Looking away", no_face: "No face" };
const NO_FACE = ["none", "No face", "Sit so that the camera can see your whole face."];
const WAITING = ["none", "Watching…", "Look at the road. Your attention level appears in three seconds."];

class Beeper {
  constructor() {
    this.audio = new AudioContext(); // made on the click of Start, since browsers allow no sound before one
    this.last = -Infinity;
  }

  beep(hertz, everyMs = 0) {
    if (performance.now() - this.last < everyMs) return;
    this.last = performance.now();
    const [tone, volume] = [new OscillatorNode(this.audio, { frequency: hertz }), new GainNode(this.audio)];
    volume.gain.setValueAtTime(0.5, this.audio.currentTime).exponentialRampToValueAtTime(0.01, this.audio.currentTime + 0.22);
    tone.connect(volume).connect(this.audio.destination);
    tone.start();
    tone.stop(this.audio.currentTime + 0.22);
  }
}

class LiveView {
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    this.all = (selector) => [...root.querySelectorAll(selector)];
    this.explanation = new Explanation(root);
    this.find(".start").onclick = () => this.start();
    this.find(".stop").onclick = () => this.stop();
    this.find(".desk").onchange = () => this.tellSetting();
    for (const button of this.all(".reset, .keep, .sure [data-request]")) {
      button.addEventListener("click", () => this.askToReset(button.matches(".reset")));
    }
    for (const button of this.all("[data-request]")) button.onclick = () => this.feed.ask(button.dataset.request);
  }

  configure(settings, tell) {
    if (this.feed && settings.ticket !== this.ticket) this.renewed = true;
    Object.assign(this, { settings, tell, ticket: settings.ticket });
    document.querySelector("#camera-left")?.remove();
    if (!this.feed) this.rest(this.find(".fault").textContent, settings.paused);
  }

  start() {
    this.beeper = new Beeper();
    this.verdict = null;
    this.find(".start").hidden = this.find(".fault").hidden = true;
    this.find(".hint").textContent = "Starting the camera…";
    this.find(".stop").disabled = false;
    this.feed = new Feed(this.find("video"), this);
    this.feed.start();
  }

  stop() {
    this.feed?.end();
    this.tell({ stopped: true });
  }

  /** The page has gone, and this view with it, so the notice is put beside the page. */
  leave() {
    const watching = this.feed?.beganAt;
    if (watching) this.soundEnd();
    this.feed?.end();
    if (!watching) return;
    const button = "margin-left:1rem;padding:.2rem .7rem;border:1px solid;border-radius:6px;background:none;color:inherit";
    const dismiss = make("button", { style: button }, "Dismiss");
    const style = `position:fixed;inset:auto 1rem 1.5rem;width:fit-content;margin:auto;z-index:1000100;padding:.8rem 1.1rem;
      border-radius:8px;background:#b83b00;color:#fff;font:600 1rem sans-serif`;
    const notice = document.body.appendChild(make("div", { id: "camera-left", role: "alert", style }, LEFT, dismiss));
    dismiss.onclick = () => notice.remove();
  }

  ended(fault, watched) {
    if (fault && watched) this.soundEnd();
    setTimeout(this.beeper.audio.close.bind(this.beeper.audio), 4 * SILENCE_BEEP[1]);
    this.feed = null;
    this.rest(fault, watched || this.settings.paused);
    if (fault && watched) this.tell({ stopped: false });
  }

  /** A driver who is not looking must still learn that it stopped. */
  soundEnd() {
    for (const turn of [0, 1, 2]) setTimeout(() => this.sound(SILENCE_BEEP[0]), turn * SILENCE_BEEP[1]);
  }

  rest(fault, paused) {
    for (const part of this.all(".banner, .explained, .stage canvas, .rate")) part.hidden = true;
    this.enableRequests(false);
    this.find(".stop").disabled = !paused;
    this.find(".cover").hidden = false;
    Object.assign(this.find(".start"), { hidden: false, textContent: paused ? "Carry on" : "Start" });
    Object.assign(this.find(".fault"), { textContent: fault, hidden: !fault });
    this.find(".hint").textContent = fault ? "" : paused ? PAUSED : this.settings.hint;
    const invitation = "Press Start to see how attentive you look, and why.";
    this.setHeadline(["none", "Camera off", paused ? "The recording so far is kept." : invitation]);
    const preview = "The reasons for your level will appear here. If you have no camera, open the Sample tab.";
    this.find(".reasons").replaceChildren(make("li", { class: "note" }, preview));
  }

  enableRequests(enabled) {
    for (const button of this.all("[data-request], .reset")) button.disabled = !enabled;
    this.askToReset(false);
  }

  askToReset(asking) {
    this.find(".sure").hidden = !asking;
    this.find(".teach").hidden = asking;
  }

  setHeadline(headline) {
    if (String(headline) !== this.headline) setHeadline(this.find(".headline"), ...headline);
    this.headline = String(headline);
  }

  /** Nothing that was true before the silence may stay on the screen. */
  warn(title, why) {
    this.setHeadline(["low silent", title, why]);
    if (performance.now() - this.alertedAt < QUIET_MS) return; // slow frames can still show closed eyes
    this.showBanner(title, 2);
    this.sound(...SILENCE_BEEP);
    if (this.silent) return;
    this.silent = true;
    this.verdict = null;
    this.explanation.show(null, "Now", "The reasons will return when monitoring does.");
    for (const name of ["eyes", "perclos", "mouth"]) this.gauge(name, "–", 0);
    this.find(".target circle").style.display = "none";
    this.find(".rate").textContent = "";
    drawFace(this.find(".stage canvas"), null);
  }

  say(words) {
    this.notice = { words, until: performance.now() + NOTICE_MS[0] + NOTICE_MS[1] * words.length };
  }

  tellSetting() {
    this.feed?.ask(this.find(".desk").checked ? "desk" : "road");
  }

  show(message, silence) {
    if (message.progress) this.find(".hint").textContent = `${message.progress} ${Math.round(100 * message.share)}%`;
    if (message.ready) this.begin();
    if (message.backdrop) this.explanation.setBackdrop(message.backdrop);
    if ("lessons" in message) this.showLessons(message.lessons);
    if ("notice" in message) this.say(message.notice);
    if (message.alert) this.showAlert(message.alert);
    if (!message.state || silence) return;
    this.silent = false;
    if (this.renewed) this.say("DriveLens was restarted, and began a new recording. You can still save the earlier one.");
    this.renewed = false;
    if (message.unjudged && !message.alert) this.warnOfUnjudgedEyes();
    else if (!message.alert) this.find(".alert").hidden = true;
    if ("verdict" in message) this.showVerdict(message);
    const verdict = message.state === "no_face" ? NO_FACE : this.verdict ? headlineOf(this.verdict) : WAITING;
    this.setHeadline(message.guide ? ["none", "Calibrating", "Stay parked, and follow the instructions on the picture."] : verdict);
    this.drawFace(message.points);
    this.drawGauges(message);
    this.drawTarget(message.state, message.measures);
    this.showPrompt(message.guide);
    const { perSecond, pictures } = this.feed;
    this.find(".rate").textContent = `${perSecond} frames a second${pictures.size ? ", reduced in size" : ""}`;
  }

  begin() {
    this.find(".cover").hidden = true;
    for (const part of this.all(".explained, .stage canvas, .rate")) part.hidden = false;
    this.enableRequests(true);
    this.tellSetting();
  }

  showLessons(count) {
    const lessons = `${count} ${count === 1 ? "example" : "examples"}`;
    this.find(".lessons").textContent = count ? `It has learned from ${lessons} of yours` : "It has not learned from you yet";
    this.find(".sure small").textContent = `Forget ${lessons} for good?`;
    this.find(".reset").hidden = !count;
  }

  showVerdict({ verdict, fatigue, blinks, blinks_needed, blinks_need_fps }) {
    this.verdict = verdict;
    this.explanation.show(verdict, "Now", "The reasons appear once a face has been in view for three seconds.");
    if (this.feed.perSecond < blinks_need_fps) this.gauge("fatigue", "Camera too slow", 0, "none");
    else if (fatigue) this.gauge("fatigue", ...FATIGUE[fatigue], fatigue);
    else this.gauge("fatigue", `Needs ${blinks_needed - blinks} more blinks`, blinks / blinks_needed, "none");
  }

  gauge(name, text, share, tone = "high") {
    const gauge = this.find(`[data-gauge=${name}]`);
    gauge.className = tone;
    gauge.querySelector("b").textContent = text;
    gauge.querySelector("i").style.width = percent(share);
  }

  drawGauges({ state, yawning, measures: { eye_openness: eyes, perclos, mouth_opening: mouth } }) {
    const whole = (share) => `${Math.round(100 * Math.min(share, 1))}%`;
    const unseen = eyes === null || state === "eyes_not_visible";
    this.gauge("eyes", unseen ? "Not visible" : whole(eyes), unseen ? 0 : eyes, state === "eyes_closed" ? "low" : "high");
    this.gauge("perclos", perclos === null ? "–" : whole(perclos), 2 * perclos, "low");
    this.gauge("mouth", mouth === null ? "–" : yawning ? "Yawning" : whole(mouth), mouth, yawning ? "medium" : "high");
  }

  /** Mirrored, like the picture. One unit is a degree. */
  drawTarget(state, { look_aside: aside, look_down: down, yaw }) {
    const { aside: side, up, down: below } = this.settings.road;
    const [road, dot] = [this.find(".road"), this.find(".target circle")];
    for (const [name, value] of Object.entries({ x: -side, y: -up, width: 2 * side, height: up + below })) {
      road.setAttribute(name, value);
    }
    dot.style.display = yaw === null ? "none" : "";
    dot.setAttribute("cx", -Math.sign(yaw) * Math.min(aside, 54));
    dot.setAttribute("cy", Math.min(Math.max(down, -42), 42));
    dot.setAttribute("class", state === "looking_away" ? "low" : "high");
    this.find(".target small").textContent = PLACES[state] ?? "Where you look";
  }

  drawFace(points) {
    const canvas = this.find(".stage canvas");
    const { width, height } = this.feed.pictures.canvas;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    drawFace(canvas, points, "#6ff0e2", width / 500);
  }

  showAlert({ message, stage }) {
    this.alertedAt = performance.now();
    this.showBanner(message, stage);
    this.sound(...BEEPS[stage]);
  }

  warnOfUnjudgedEyes() {
    this.showBanner("The camera cannot see if your eyes are open", 1);
    this.sound(...SILENCE_BEEP);
  }

  showBanner(words, stage) {
    const banner = Object.assign(this.find(".alert"), { hidden: false });
    if (banner.textContent !== words) banner.textContent = words;
    banner.dataset.stage = stage;
  }

  showPrompt(guide) {
    const words = guide?.words ?? (performance.now() < this.notice?.until ? this.notice.words : "");
    const [prompt, button] = [this.find(".prompt"), this.find(".calibrate")];
    if (guide?.step !== this.step) {
      this.sound(440); // the driver may be looking away, as asked
      this.step = guide?.step;
      button.textContent = guide ? "Cancel" : "Calibrate to me";
      button.dataset.request = guide ? "cancel" : "calibrate";
      for (const level of LEVELS) this.find(`[data-request=${level}]`).disabled = Boolean(guide);
      if (guide) this.explanation.show(null, "Now", "The level and the alerts are paused until the calibration ends.");
    }
    prompt.hidden = !words;
    if (prompt.firstChild.textContent !== words) prompt.firstChild.textContent = words;
    prompt.lastChild.hidden = !guide;
    prompt.querySelector("i").style.width = percent(guide?.share ?? 0);
  }

  sound(hertz, everyMs) {
    if (!this.find(".mute").checked) this.beeper.beep(hertz, everyMs);
  }
}

export default function ({ parentElement: root, data, setTriggerValue }) {
  root.view ??= new LiveView(root);
  root.view.configure(data, (how) => setTriggerValue("ended", how));
  return () => root.view.leave();
}
