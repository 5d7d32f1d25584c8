// Values over game time that lean to one side, the left side's above the middle: the win chance
// with its markers, the initiative, and a finished game's curve.

import { Curve } from "./broadcast.js";
import { el, svg, userText } from "./dom.js";
import { clock, points } from "./format.js";

const SIZE = 1000; // of the drawing's own square, which is stretched over the plot
const SHORTEST_AXIS_MS = 300_000;
const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 300, 1440, 10080];
const SWING_SIZES = [
  [0.3, "huge"],
  [0.2, "large"],
  [0, "small"],
];
const MOST_SWINGS = 5; // the largest
const CLEAR_FAVOURITE = 0.1; // above an even chance
const LABEL_GAP = 0.006; // of the plot's width
const SMALLEST_REACH = 0.2;
const SMALLEST_INITIATIVE_SCALE = 0.25;

/** The axis grows with the time shown, so its length never tells how long the match will be. */
function axisLength(curve) {
  return Math.max(SHORTEST_AXIS_MS, (curve.points.at(-1)?.gameMs ?? 0) * 1.03);
}

/** Put an element at a point of the plot, whose x and y run from 0 to 1, y upwards. */
function place(node, x, y) {
  node.style.left = `${(x * 100).toFixed(2)}%`;
  if (y !== undefined) node.style.bottom = `${(y * 100).toFixed(2)}%`;
  return node;
}

function trace(line) {
  const spell = ([x, y]) => `${(x * SIZE).toFixed(1)} ${((1 - y) * SIZE).toFixed(1)}`;
  return line.length ? `M${line.map(spell).join("L")}` : "";
}

function layer(classes, ...children) {
  const viewBox = `0 0 ${SIZE} ${SIZE}`;
  return svg("svg", { class: classes, viewBox, preserveAspectRatio: "none" }, ...children);
}

/** At round times of the clock that the players see, on which the axis is `shownMs` long. */
function ticks(shownMs, most) {
  const stepMs = 60_000 * TICK_MINUTES.find((step) => shownMs / (step * 60_000) <= most);
  const times = Array.from({ length: Math.ceil((0.97 * shownMs) / stepMs) }, (_, n) => n * stepMs);
  return times
    .slice(1)
    .map((ms) => place(el("span", "tick", el("b", "", clock(ms))), ms / shownMs));
}

/** `labels` go beside the top, middle and bottom of the plot. */
function chart(classes, labels, { clock_scale: clockScale = 1 }, mostTicks = 8) {
  const areas = [0, 1].map(() => svg("path", { class: "area" }));
  const stroke = svg("path", { class: "line" });
  const grid = el("div", "grid");
  const halves = [layer("half left", areas[0]), layer("half right", areas[1])];
  const plot = el("div", "plot", grid, ...halves, layer("", stroke));
  const scale = el("div", "scale", ...labels.map((label) => el("span", "", label)));
  return {
    node: el("div", `chart ${classes}`, scale, plot),
    plot,
    /** `height` gives each point's place between the bottom, 0, and the top, 1. */
    draw(curve, axisMs, height) {
      const line = curve.points.map((point) => [point.gameMs / axisMs, height(point)]);
      const path = trace(line);
      const closed = path && `${path}V${SIZE / 2}H${line[0][0] * SIZE}Z`;
      stroke.setAttribute("d", path);
      for (const area of areas) area.setAttribute("d", closed);
      grid.replaceChildren(...ticks(axisMs * clockScale, mostTicks));
    },
  };
}

/** The largest swings first, each with its `stretch` of the curve from its start to its peak. */
function largestSwings(curve, markers) {
  const withStretch = (swing) => {
    const { since_ms: sinceMs, peak_ms: peakMs } = swing;
    const during = curve.points.filter(({ gameMs }) => gameMs > sinceMs && gameMs <= peakMs);
    return { ...swing, stretch: [curve.at(sinceMs), ...during] };
  };
  return markers
    .filter((marker) => marker.kind === "swing")
    .sort((a, b) => b.size - a.size)
    .slice(0, MOST_SWINGS)
    .map(withStretch);
}

/** A dot on the plot, with its label over it or under it. */
function note(text, classes, [x, y], under) {
  return place(el("span", `note ${classes} ${under ? "under" : ""}`, el("b", "", text)), x, y);
}

/**
 * Find each note's label a place in the plot that no earlier one in the list has taken, or else
 * hide it. It may move to the other side of its dot.
 */
function declutter(nodes, plot) {
  const edge = plot.getBoundingClientRect();
  const gap = edge.width * LABEL_GAP;
  const apart = (a, b) =>
    a.right + gap <= b.left || b.right + gap <= a.left || a.bottom <= b.top || b.bottom <= a.top;
  const taken = [];
  const free = (box) => taken.every((other) => apart(box, other));
  const inside = (box) => box.top >= edge.top && box.bottom <= edge.bottom;
  const measured = nodes.map((node) => {
    const box = node.firstChild.getBoundingClientRect();
    return { node, box, dotY: node.getBoundingClientRect().y };
  });
  for (const { node, box, dotY } of measured) {
    const shift = Math.min(0, edge.right - box.right) + Math.max(0, edge.left - box.left);
    box.x += shift;
    const flipped = new DOMRect(box.x, 2 * dotY - box.bottom, box.width, box.height);
    const chosen = [box, flipped].filter(inside).find(free);
    node.firstChild.style.marginLeft = `${shift}px`;
    node.firstChild.hidden = !chosen;
    if (chosen) taken.push(chosen);
    if (chosen === flipped) node.classList.toggle("under");
  }
}

/** Move a row of labels apart, in their order. If the row is too short, the oldest are hidden. */
function spread(nodes, plot) {
  const edge = plot.getBoundingClientRect();
  const gap = 2 * edge.width * LABEL_GAP;
  const labels = nodes.map(({ firstChild: label }) => {
    const { left, width } = label.getBoundingClientRect();
    return { label, left, width: width + gap };
  });
  const total = () => labels.reduce((sum, { width }) => sum + width, -gap);
  while (total() > edge.width) labels.shift().label.hidden = true;

  const pushRight = (lefts) => {
    let free = edge.left;
    return lefts.map((left, at) => {
      free = Math.max(left, free) + labels[at].width;
      return free - labels[at].width;
    });
  };
  const pushLeft = (lefts) => {
    const moved = [...lefts];
    let free = edge.right + gap;
    for (let at = labels.length - 1; at >= 0; at--) {
      moved[at] = free = Math.min(lefts[at], free - labels[at].width);
    }
    return moved;
  };
  // Halfway between two arrangements without overlaps is a third, which shares the moves fairly.
  const wanted = labels.map(({ left }) => left);
  const [first, second] = [pushLeft(pushRight(wanted)), pushRight(pushLeft(wanted))];
  labels.forEach(({ label, left }, at) => {
    label.style.marginLeft = `${(first[at] + second[at]) / 2 - left}px`;
  });
}

/**
 * Swings are measured on the position. Where one side began as a clear favourite, the win chance
 * moves much less than that, so the position gets a line of its own to carry the swings.
 */
export function drawsPosition({ pregame }) {
  return Math.abs((pregame?.win[0] ?? 0.5) - 0.5) >= CLEAR_FAVOURITE;
}

/** How far from an even chance the curve has been, with a little room to spare. */
function reach({ points: all }) {
  const leads = all
    .flatMap(({ win, position }) => [win, position])
    .map((win) => Math.abs(win - 0.5));
  return Math.min(0.5, Math.max(SMALLEST_REACH, ...leads) * 1.1);
}

/** A `small` one has no scale, and fills its height with the range that the match has covered. */
export function winCurve(lineup, { small = false } = {}) {
  const [scale, mostTicks] = small ? [[], 5] : [["100", "50", "100"], 8];
  const { node, plot, draw } = chart("win-curve", scale, lineup.card, mostTicks);
  const strokes = layer("");
  const labels = el("div", "labels");
  const head = el("i", "head");
  const separate = drawsPosition(lineup.card);
  const position = svg("path", { class: "position" });
  plot.append(layer("", position), strokes, head, labels);
  return {
    node,
    /** Call it once the node is in the page, since labels are measured. */
    update({ curve, markers }) {
      const axisMs = axisLength(curve);
      const zoom = small ? 0.5 / reach(curve) : 1;
      const height = (point) => 0.5 + zoom * (lineup.share(point.win) - 0.5);
      const spot = (point) => [point.gameMs / axisMs, height(point)];
      const swingSpot = (point) => spot(separate ? { ...point, win: point.position } : point);
      draw(curve, axisMs, height);
      if (separate) position.setAttribute("d", trace(curve.points.map(swingSpot)));
      head.hidden = !curve.points.length;
      if (head.hidden) markers = [];
      else place(head, ...spot(curve.points.at(-1)));

      const stroke = ({ stretch, side, size }) => {
        const [, weight] = SWING_SIZES.find(([least]) => size >= least);
        const classes = `swing ${weight} ${lineup.wing(side)}`;
        return svg("path", { class: classes, d: trace(stretch.map(swingSpot)) });
      };
      const gain = ({ stretch, side, size }) => {
        const wing = lineup.wing(side);
        return note(points(size), `swing ${wing}`, swingSpot(stretch.at(-1)), wing === "right");
      };
      // On the middle line, with its label in the half that the curve leaves empty.
      const escalation = ({ game_ms: gameMs, side, label }) => {
        const [x, y] = spot(curve.at(gameMs));
        return note(label, `escalation ${lineup.wing(side)}`, [x, 0.5], y > 0.5);
      };
      const milestone = ({ game_ms: gameMs, side, label }) =>
        place(el("span", `milestone ${lineup.wing(side)}`, el("b", "", label)), gameMs / axisMs);
      const ofKind = (kind) => markers.filter((marker) => marker.kind === kind);
      const swings = largestSwings(curve, markers);
      const notes = [...swings.map(gain), ...ofKind("escalation").map(escalation)];
      const rows = [0, 1].map((own) =>
        ofKind("milestone")
          .filter(({ side }) => side === own)
          .map(milestone),
      );
      strokes.replaceChildren(...swings.map(stroke));
      labels.replaceChildren(...rows.flat(), ...[...notes].reverse()); // the first is drawn on top
      declutter(notes, plot);
      for (const row of rows) spread(row, plot);
    },
  };
}

/** The win chance with each side's name in its half, and only the swing that is being told. */
export function smallCurve(lineup) {
  const { node, update } = winCurve(lineup, { small: true });
  const name = (team) => userText(team.name, `side-name ${team.wing}`);
  const [left, right] = lineup.teams.map(name);
  const key = drawsPosition(lineup.card) && el("span", "key", "Position alone");
  node.querySelector(".labels").before(el("div", "side-names", el("p", "", left, key), right));
  return {
    node,
    update({ curve, markers, caption }) {
      const told = ({ kind, since_ms: sinceMs }) =>
        kind === "swing" && (caption?.kind !== "swing" || sinceMs === caption.since_ms);
      update({ curve, markers: markers.filter(told) });
    },
  };
}

export function initiativeCurve(lineup) {
  const { node, draw } = chart("initiative-curve", [], lineup.card);
  return {
    node,
    update({ curve }) {
      const sizes = curve.points.map((point) => Math.abs(point.initiative));
      const scale = 2 * Math.max(SMALLEST_INITIATIVE_SCALE, ...sizes);
      draw(curve, axisLength(curve), (point) => lineup.share(0.5 + point.initiative / scale));
    },
  };
}

/** The whole curve of a game from a `series` message. */
export function finishedCurve(game, lineup) {
  const { node, draw } = chart("game-curve", ["100", "50", "100"], game, 5);
  draw(new Curve(game), Math.max(1, game.end_ms), (point) => lineup.share(point.win));
  return node;
}
