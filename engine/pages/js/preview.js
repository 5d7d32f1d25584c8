// The players before a match, from their earlier games. What has too few games behind it is left out.

import { el, fit, onChange, userText } from "./dom.js";
import { playerLabel } from "./lineup.js";
import { chanceBar, teamHalf } from "./scoreboard.js";

const games = (count) => `${count} ${count === 1 ? "game" : "games"}`;

/** A figure with its small print. */
const stat = (value, basis) => [
  el("b", "fitted clipped", value),
  basis && userText(basis, "basis"),
];

function record(found, suffix = "") {
  return found && stat(`${found.won} – ${found.games - found.won}`, games(found.games) + suffix);
}

function form({ form: results }) {
  const mark = (won) => el("i", won ? "won" : "lost", won ? "W" : "L");
  return results.length > 0 && [el("span", "form", ...results.map(mark))];
}

/** Each has a `title`, and a `cell` that gives a player's nodes or nothing. */
function aspects({ map }, duel) {
  return [
    { title: "Rating", cell: ({ rating }) => rating && stat(String(Math.round(rating))) },
    { title: "Latest games", cell: form },
    { title: `On ${map}`, cell: (player) => record(player.on_map) },
    {
      title: "With this pick",
      cell: (player) => record(player.with_faction, duel ? ` as ${player.faction}` : ""),
    },
    {
      title: "Usual opening",
      cell: ({ opening }) =>
        opening && stat(opening.name, `${opening.times} of ${games(opening.games)}`),
    },
    { title: "Games on record", cell: (player) => player.games > 0 && stat(String(player.games)) },
  ];
}

const cell = (wing, nodes) => el("div", `entry ${wing}`, ...(nodes || [el("span", "basis", "–")]));

/** A row with its title between the two sides. */
function faceToFace(title, [left, right]) {
  const heading = userText(title, "caption");
  return el("div", "versus", cell("left", left), heading, cell("right", right));
}

/** A row for each player, and a column for each aspect. */
function teamRows(players, shown) {
  const headings = shown.map(({ title }) => userText(title, "caption"));
  const row = (player) => [
    el("div", `who fitted ${player.wing}`, playerLabel(player)),
    ...shown.map((aspect) => cell("", aspect.cell(player))),
  ];
  const node = el("div", "squads", el("span"), ...headings, ...players.flatMap(row));
  node.style.setProperty("--columns", shown.length);
  return node;
}

function comparison({ card, teams }, preview) {
  const duel = teams.every((team) => team.players.length === 1);
  const players = teams.flatMap(({ side, wing, players: own }) =>
    own.map((player) => {
      const known = preview?.players.find(({ number }) => number === player.number);
      // In a duel, the ratings are those that the pre-game chance was worked out from.
      const rating = (duel && card.pregame?.ratings?.[side]) || known?.rating;
      return { form: [], ...known, ...player, wing, rating };
    }),
  );
  const shown = aspects(card, duel).filter((aspect) => players.some(aspect.cell));
  const met = preview?.head_to_head;
  const wins = ({ side }) => stat(String(met[side]), `of ${games(met[0] + met[1])}`);
  const rows = met ? [faceToFace("Head to head", teams.map(wins))] : [];
  if (!duel) return shown.length ? [...rows, teamRows(players, shown)] : rows;
  return [...rows, ...shown.map(({ title, cell: of }) => faceToFace(title, players.map(of)))];
}

/** The sides and the chance before the first action, which is left out if nothing speaks for it. */
export function pregameBoard(lineup, scene) {
  const { pregame } = lineup.card;
  const bar = chanceBar(lineup);
  const options = { rosters: false, scored: scene.show_score };
  const halves = lineup.teams.map((team, at) =>
    teamHalf(team, pregame && bar.chances[at], options),
  );
  const label = pregame ? ["Pre-game", "Win chance"] : ["v", ""];
  const middle = el(
    "div",
    "middle",
    el("span", "clock", label[0]),
    el("span", "caption", label[1]),
  );
  bar.show(lineup.share(pregame?.win[0] ?? 0.5), lineup.card);
  return {
    node: el("header", "scoreboard", halves[0].node, middle, halves[1].node, bar.node),
    tick({ scene: { score } }) {
      lineup.teams.forEach(({ side }, at) => halves[at].showScore(score[side]));
    },
  };
}

export function records(lineup) {
  const node = el("div", "records");
  const fill = onChange((preview) => {
    node.replaceChildren(...comparison(lineup, preview));
    node.querySelectorAll(".fitted").forEach(fit);
  });
  return { node, tick: ({ preview }) => fill(preview?.id === lineup.card.id ? preview : null) };
}
