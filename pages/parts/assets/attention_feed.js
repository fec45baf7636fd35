// The socket that takes the camera's frames to the server, and the watch over both: silence is never good news.
const MAX_IN_FLIGHT = 2; // one being analysed and one on its way; with the server any further behind, frames are skipped
const TICK_MS = 40;
const QUIET_MS = 1500; // without an answer for this long, nobody is watching
const REDIAL_MS = 5000; // a socket that owes an answer for this long is given up for a new one
const RETRY_MS = 1000;
const [SLOW_WITHIN_MS, FEWEST_ANSWERS] = [2500, 4]; // with fewer, a closure of a second can fall between two frames

const STOPPED = "Monitoring has stopped";
const SILENCES = {
  connection: [STOPPED, "The connection to DriveLens is lost. This page keeps trying, and carries on when it is back."],
  camera: [STOPPED, "The camera is covered or off, or its picture is frozen. Monitoring carries on when the picture is back."],
  slow: ["Too slow to monitor you", "Too few pictures reach DriveLens, so it may miss closed eyes. Check your connection."],
};
const NO_CONNECTION = "DriveLens could not be reached. Check your connection. A proxy in front of it must pass WebSockets to /camera.";

class Feed {
  /** `view` gives the `ticket`, and is told to `show` each answer, to `warn` of a silence, and that all has `ended`.
   * Its `tell` runs the page again. */
  constructor(video, view) {
    Object.assign(this, { video, view, pictures: new Pictures(video), answers: [], sentAt: [], ready: false, ended: false });
  }

  async start() {
    const fault = await this.pictures.open();
    if (fault || this.ended) return this.end(fault);
    this.dial();
    // A hidden tab gets no frame callbacks and few timers, but a worker's timer keeps its pace.
    this.clock = new Worker(`data:text/javascript,setInterval(() => postMessage(0), ${TICK_MS})`);
    this.clock.onmessage = () => this.tick();
    this.awaitFrame();
  }

  dial() {
    this.hangUp();
    Object.assign(this, { ready: false, sentAt: [], received: 0, heardAt: performance.now() });
    this.socket = new WebSocket(new URL("camera", location.href).href.replace(/^http/, "ws"));
    this.socket.onopen = () => this.socket.send(this.view.ticket);
    this.socket.onmessage = ({ data }) => this.hear(JSON.parse(data));
    this.socket.onclose = () => (this.beganAt ? (this.ready = false) : this.end(NO_CONNECTION));
  }

  hangUp() {
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }

  awaitFrame() {
    this.video.requestVideoFrameCallback(() => {
      this.paintedAt = performance.now();
      this.sendFrame();
      if (!this.ended) this.awaitFrame();
    });
  }

  tick() {
    const now = performance.now();
    if (this.ended || !this.beganAt) return;
    if (!(now - this.paintedAt < 4 * TICK_MS)) this.sendFrame();
    const owedSince = this.ready ? Math.max(this.sentAt[0] ?? now, this.heardAt) : this.heardAt;
    if (now - owedSince > (this.socket.readyState === WebSocket.CLOSED ? RETRY_MS : REDIAL_MS)) this.dial();
    if (this.pictures.unplugged && !(now - this.triedAt < RETRY_MS)) {
      this.triedAt = now;
      this.pictures.open();
    }
    const silence = this.silence(now);
    if (silence) this.view.warn(...SILENCES[silence]);
  }

  silence(now) {
    if (now - (this.answers.at(-1) ?? this.beganAt) > QUIET_MS) return !this.ready || this.sentAt.length ? "connection" : "camera";
    const recent = this.answers.filter((at) => now - at < SLOW_WITHIN_MS).length;
    return now - this.beganAt > SLOW_WITHIN_MS && recent < FEWEST_ANSWERS ? "slow" : null;
  }

  get perSecond() {
    return Math.round((1000 * (this.answers.length - 1)) / (this.answers.at(-1) - this.answers[0])) || 0;
  }

  hear(message) {
    const now = (this.heardAt = performance.now());
    if (message.expired && this.beganAt) return this.view.tell({ stopped: false }); // a run of the page brings a new ticket
    if (message.error) return this.end(message.error);
    if (message.ready) Object.assign(this, { ready: true, beganAt: this.beganAt ?? now });
    if (message.received) {
      const roundTrip = now - this.sentAt.splice(0, message.received - this.received).at(-1);
      this.received = message.received;
      this.pictures.pace(roundTrip);
      this.answers = this.answers.filter((at) => now - at < SLOW_WITHIN_MS || at === this.answers.at(-1));
      if (roundTrip < QUIET_MS) this.answers.push(now); // a late answer is about the past
    }
    this.view.show(message, this.beganAt && this.silence(now));
  }

  sendFrame() {
    const picture = this.ready && !this.ended && this.sentAt.length < MAX_IN_FLIGHT && this.pictures.next();
    if (!picture) return;
    this.socket.send(picture);
    this.sentAt.push(performance.now());
  }

  ask(request) {
    if (this.ready) this.socket.send(request);
  }

  end(fault = "") {
    if (this.ended) return;
    this.ended = true;
    this.clock?.terminate();
    this.pictures.close();
    this.hangUp();
    this.view.ended(fault, Boolean(this.beganAt));
  }
}
