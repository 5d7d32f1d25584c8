// The desk's causes and talking points, its captions, and the prep sheet.

import { button, byId, el, onChange, setChildren, setText } from "./dom.js";
import { CAUSES, points, sentence } from "./format.js";

const MOST_POINTS = 12; // the latest
const MOST_CAUSES = 3; // the strongest
const BREAK_LAYOUTS = ["series", "preview"];

/** What has been on air, newest first. */
function talkingPoints({ moments, markers, result }, lineup) {
  const sideOf = (number) =>
    lineup.teams.find(({ players }) => players.some((player) => player.number === number))?.side;
  const point = (message, side, rest) => ({
    knownMs: message.game_ms,
    game_ms: message.game_ms,
    side: side ?? null,
    text: sentence(message, lineup),
    ...rest,
  });
  const swing = (marker) =>
    point(marker, marker.side, {
      game_ms: marker.since_ms,
      peak_ms: marker.peak_ms,
      major: true,
      gain: `${points(marker.size)} ${CAUSES[marker.label] ?? marker.label}`,
    });
  return [
    ...moments
      .slice(-MOST_POINTS)
      .map((one) => point(one, sideOf(one.player), { major: one.major })),
    ...markers.filter(({ kind }) => kind === "swing").map(swing),
    ...(result ? [point(result, result.winner, { major: true })] : []),
  ]
    .filter(({ text }) => text)
    .sort((a, b) => a.knownMs - b.knownMs)
    .filter(({ text }, at, all) => text !== all[at + 1]?.text)
    .slice(-MOST_POINTS)
    .reverse();
}

/** What the number rests on now. A result leaves nothing to explain. */
function strongestCauses({ prediction, facts, result }, lineup) {
  if (!prediction || result) return [];
  return Object.entries(prediction.why)
    .filter(([, lead]) => Math.abs(lead) >= 0.005)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .slice(0, MOST_CAUSES)
    .map(([cause, lead]) => {
      const { side, wing, name } = lineup.teams.find((team) => team.side === Number(lead < 0));
      const text = facts?.causes[cause]?.[side] || name;
      return { wing, text, gain: `${points(lead)} ${CAUSES[cause] ?? cause}` };
    });
}

function captionState({ caption, scene }) {
  if (!caption?.text) return "";
  if (!scene.visible) return "Caption hidden";
  const unseen = scene.layout === "strip" && caption.kind !== "said";
  return unseen || BREAK_LAYOUTS.includes(scene.layout) ? "Not in this layout" : "Caption on air";
}

function words(time, text, gain) {
  const lead = [time && el("time", "", time), gain && el("b", "gain", gain)].filter(Boolean);
  return el("span", "", ...lead.flatMap((node) => [node, " "]), el("bdi", "", text));
}

/** Returns a function that fills a list, and keeps the rows that were in it already. */
function keptRows(list, build) {
  let rows = new Map();
  return onChange((items) => {
    const keys = items.map((item) => JSON.stringify(item));
    rows = new Map(keys.map((key, at) => [key, rows.get(key) ?? build(items[at])]));
    // A row that is left over may hold a spoiler, or belong to another match.
    for (const row of list.children) row.hidden = ![...rows.values()].includes(row);
    setChildren(list, [...rows.values()]);
  });
}

export function deskStory(send) {
  const own = byId("own-caption");
  byId("say").addEventListener("submit", async () => {
    const text = own.value;
    if ((await send({ type: "say", text })) && own.value === text) own.value = "";
  });

  const showPoints = keptRows(byId("talking-points"), ({ time, wing, side, text, major, gain }) => {
    const air = button("Air", () => send({ type: "say", text, side }));
    air.ariaLabel = `Air: ${text}`;
    return el("li", `point ${wing} ${major ? "major" : ""}`, words(time, text, gain), air);
  });
  const showCauses = onChange((causes) => {
    const row = ({ wing, text, gain }) => el("li", `point major ${wing}`, words("", text, gain));
    byId("causes").replaceChildren(...causes.map(row));
  });
  const showPrep = keptRows(byId("prep"), ({ time, wing, game_ms: to, text }) => {
    const jump = button(words(time, text), () => send({ type: "seek", to }));
    jump.className = `point ${wing}`;
    return el("li", "", jump);
  });

  return (broadcast, desk, lineup) => {
    // A swing runs from its start to its peak.
    const placed = (item) => ({
      ...item,
      time: [item.game_ms, item.peak_ms].filter(Number.isFinite).map(lineup.clock).join("–"),
      wing: lineup.wing(item.side),
    });
    showCauses(strongestCauses(broadcast, lineup));
    showPoints(talkingPoints(broadcast, lineup).map(placed));
    showPrep(desk.prep.map(placed));
    byId("prep-sheet").hidden = !desk.reveal;
    byId("take-down").disabled = !broadcast.caption?.text;
    setText(byId("caption-state"), captionState(broadcast));
  };
}
