// The connection to the server, and what is on air, folded from its messages.

import { later, now, throttled } from "./time.js";

const RETRY_MS = 1000;
const SILENCE_MS = 12_000; // the server says something at least every five seconds
const LONGEST_GUESS_MS = 2000; // for which the clock runs on without word from the server
const TICK_GAP_MS = 30; // a sped-up clock need not show every second
const MOST_POINTS = 1200; // about one to a pixel of the widest chart
const OFF_AIR = new Set(["waiting", "withheld", "unsupported", "failed"]);

/** Connect for ever. Returns a function that sends a message, and tells whether it could. */
export function connect(path, onMessage, onLost) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  let socket, watchdog;

  function expectMore() {
    clearTimeout(watchdog);
    watchdog = setTimeout(lose, SILENCE_MS);
  }

  // A frozen server or a pulled cable never closes the socket, so this does not wait for that.
  function lose() {
    clearTimeout(watchdog);
    socket.onmessage = socket.onclose = null;
    socket.close();
    setTimeout(open, RETRY_MS);
    onLost();
  }

  function open() {
    socket = new WebSocket(url);
    socket.onclose = lose;
    socket.onmessage = (event) => {
      expectMore();
      onMessage(JSON.parse(event.data));
    };
    expectMore();
  }

  open();
  return (message) => {
    const connected = socket.readyState === WebSocket.OPEN;
    if (connected) socket.send(JSON.stringify(message));
    return connected;
  };
}

/** The points of the curve, kept to a bounded number however long a match runs. */
export class Curve {
  points = [];
  #stepMs = 500;

  /** Start from a `history` message, or from a game of a `series` message. */
  constructor(history = { game_ms: [] }) {
    history.game_ms.forEach((gameMs, at) =>
      this.add(gameMs, history.win[at], history.initiative?.[at], history.position?.[at]),
    );
  }

  /** Each step of time keeps its latest point. Steps double in length when there are too many. */
  add(gameMs, win, initiative, position = win) {
    const step = (point) => point && Math.floor(point.gameMs / this.#stepMs);
    const point = { gameMs, win, initiative, position };
    if (this.points.length > 1 && step(this.points.at(-1)) === step(point)) this.points.pop();
    this.points.push(point);
    if (this.points.length > MOST_POINTS) {
      this.#stepMs *= 2;
      this.points = this.points.filter((own, at, all) => !at || step(own) !== step(all[at + 1]));
    }
  }

  /** The latest point up to a game time, or the first one. */
  at(gameMs) {
    return this.points.findLast((point) => point.gameMs <= gameMs) ?? this.points[0];
  }
}

export class Broadcast {
  constructor() {
    this.reset();
  }

  /** Forget everything, as when the connection is lost. The server sends it all again. */
  reset() {
    this.status = this.scene = this.caption = this.series = this.spotlight = this.preview = null;
    this.clock = { game_ms: 0, rate: 0, heardAt: 0 };
    this.#begin(null);
  }

  take(message) {
    switch (message.type) {
      case "status":
        this.status = message;
        if (OFF_AIR.has(message.state)) this.#begin(null);
        break;
      case "match":
        if (message.id === this.card?.id) this.card = message;
        else this.#begin(message);
        break;
      case "history":
        this.#jump(message);
        break;
      case "prediction":
        this.prediction = message;
        this.curve.add(message.game_ms, message.win[0], message.initiative, message.position[0]);
        break;
      case "marker":
        this.markers.push(message);
        break;
      case "moment":
        this.moments.push(message);
        break;
      case "clock":
        this.clock = { ...message, heardAt: now() };
        break;
      case "activity":
      case "caption":
      case "facts":
      case "preview":
      case "result":
      case "scene":
      case "series":
      case "spotlight":
      case "standing":
        this[message.type] = message;
    }
  }

  /** Side 0's chance as it is shown: all or nothing once there is a winner. */
  get win() {
    const winner = this.result?.winner ?? null;
    if (winner !== null) return 1 - winner;
    return this.curve.points.at(-1)?.win ?? this.card?.pregame?.win[0] ?? 0.5;
  }

  get gameMs() {
    const { game_ms, rate, heardAt } = this.clock;
    return game_ms + rate * Math.min(now() - heardAt, LONGEST_GUESS_MS);
  }

  /** Whether a running clock has missed its beat, so that the server may be frozen. */
  get overdue() {
    return this.clock.rate > 0 && now() - this.clock.heardAt >= LONGEST_GUESS_MS;
  }

  /** Returns a function that asks for a run of `draw`, which also runs at each tick of the clock. */
  ticking(draw) {
    let cancel;
    const request = throttled(() => {
      draw();
      cancel?.();
      if (this.clock.rate <= 0 || this.overdue) return;
      const scale = this.card?.clock_scale ?? 1;
      const untilTickMs = (1000 - ((this.gameMs * scale) % 1000)) / (this.clock.rate * scale);
      cancel = later(request, Math.min(1000, untilTickMs));
    }, TICK_GAP_MS);
    return request;
  }

  #begin(card) {
    this.card = card;
    this.#jump();
  }

  #jump(history) {
    this.curve = new Curve(history);
    this.markers = history?.markers ?? [];
    this.moments = history?.moments ?? [];
    this.prediction = this.activity = this.standing = this.facts = this.result = null;
  }
}
