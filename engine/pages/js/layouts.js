// What each layout is made of. A layout gives its nodes, and the parts to keep up to date: a part
// has `tick`, which runs as often as the clock changes, or `update`, which runs less often.

import { captionLine } from "./captions.js";
import { drawsPosition, finishedCurve, initiativeCurve, winCurve } from "./curves.js";
import { el, fit, setText, userText } from "./dom.js";
import { drivers, playerTables } from "./figures.js";
import { clock, footnote, pregameLine } from "./format.js";
import { actionMap } from "./map.js";
import { pregameBoard, records } from "./preview.js";
import { scoreboard, seriesLine, tag } from "./scoreboard.js";
import { drawer, opensDrawer, strip } from "./strip.js";

const MOST_GAMES = 12; // of a series; the latest are shown
const GAME_COLUMNS = [1, 1, 2, 3, 2, 3, 3, 4, 4, 3, 4, 4, 4]; // by the number of games

const ownWords = ({ kind }) => kind === "said";
const exceptResult = ({ kind }) => kind !== "result"; // which takes the place of the causes

const madeOf = (...parts) => ({ nodes: parts.map((part) => part.node), parts });

/** The scoreboard, with its tab, the series and the caption, over the given nodes. */
function underScoreboard(lineup, scene, { rosters, ...captions }, nodes = [], parts = []) {
  const frame = madeOf(
    scoreboard(lineup, { rosters, scored: scene.show_score }),
    seriesLine(lineup),
    tag(lineup, { states: true }),
    captionLine(lineup, captions),
  );
  return { nodes: [...frame.nodes, ...nodes], parts: [...frame.parts, ...parts] };
}

function stripAlone(lineup, scene) {
  const series = seriesLine(lineup, { scored: scene.show_score });
  return madeOf(strip(lineup), series, captionLine(lineup, { takes: ownWords }));
}

function auto(lineup, scene) {
  const series = seriesLine(lineup, { scored: scene.show_score });
  const caption = captionLine(lineup, { takes: (_, broadcast) => !opensDrawer(broadcast) });
  return madeOf(strip(lineup), series, caption, drawer(lineup));
}

/** Where the number started from, after any other small print. */
function smallPrint(lineup, scene, text) {
  const start = scene.position_only
    ? "The position alone, whoever is playing"
    : pregameLine(lineup.card.pregame, lineup);
  const key = drawsPosition(lineup.card) && el("span", "key", "Position alone, with its swings");
  const note = text && userText(text, "fitted");
  return el("footer", "footnote", note, key, el("span", "pregame", start));
}

function bar(lineup, scene) {
  return underScoreboard(lineup, scene, { rosters: true, opening: true });
}

function curve(lineup, scene) {
  const parts = [winCurve(lineup), drivers(lineup)];
  const nodes = [el("div", "curve", parts[0].node), parts[1].node, smallPrint(lineup, scene)];
  return underScoreboard(lineup, scene, { rosters: true, takes: exceptResult }, nodes, parts);
}

function panel(lineup, scene) {
  const sections = [
    ["Win probability", "curve", winCurve(lineup)],
    ["Who has the initiative", "initiative", initiativeCurve(lineup)],
    ["Where they act", "ground-held", actionMap(lineup)],
    ["What drives it", "causes", drivers(lineup)],
  ];
  const section = ([title, area, { node }]) =>
    el("section", area, el("h2", "caption", title), node);
  const tables = playerTables(lineup);
  const nodes = [
    el("div", "panel", ...sections.map(section)),
    tables.node,
    smallPrint(lineup, scene, footnote(lineup.card)),
  ];
  const heading = nodes[0].querySelector(".causes h2");
  const tick = ({ result }) => setText(heading, result ? "How it ended" : "What drives it");
  const parts = [...sections.map(([, , part]) => part), tables, { tick }];
  return underScoreboard(lineup, scene, { takes: exceptResult }, nodes, parts);
}

function airedGame(game, number, lineup) {
  const winner = lineup.teams.find(({ side }) => side === game.winner);
  const factions = lineup.teams.map(({ side }) => game.factions[side]).filter(Boolean);
  const outcome = winner ? `${winner.name} won` : "No winner";
  const length = el("span", "length", clock(game.end_ms, game.clock_scale));
  return el(
    "section",
    `game ${winner?.wing ?? ""}`,
    el("h2", "", el("span", "caption", `Game ${number}`), userText(outcome, "fitted"), length),
    finishedCurve(game, lineup),
    userText([game.map, factions.join(" v ")].filter(Boolean).join(" · "), "setting fitted"),
  );
}

/** For breaks. It says nothing of the match that is loaded, and leaves no gap for games to come. */
function series(lineup) {
  const name = (team) => el("div", `team ${team.wing}`, userText(team.name, "name fitted"));
  const [left, right] = lineup.teams.map(name);
  const tally = el("span", "tally");
  const games = el("div", "games");
  const frame = madeOf(
    seriesLine(lineup),
    tag(lineup, { states: false }),
    captionLine(lineup, { takes: ownWords }),
  );
  let drawn;
  function update({ scene, series: aired }) {
    const score = lineup.teams.map(({ side }) => scene.score[side]);
    setText(tally, scene.show_score ? score.join(" – ") : "v");
    if (aired === drawn) return;
    drawn = aired;
    const all = (aired?.games ?? []).map((game, at) =>
      airedGame(game, game.number || at + 1, lineup),
    );
    games.replaceChildren(...all.slice(-MOST_GAMES));
    const columns = GAME_COLUMNS[games.children.length];
    games.style.setProperty("--columns", columns);
    games.style.setProperty("--rows", Math.ceil(games.children.length / columns));
    games.querySelectorAll(".fitted").forEach(fit);
  }
  const header = el("header", "standings", left, tally, right);
  return { nodes: [header, ...frame.nodes, games], parts: [...frame.parts, { update }] };
}

/** For the minutes before a match. It says nothing of how that match goes. */
function preview(lineup, scene) {
  const { map, pregame } = lineup.card;
  const { nodes, parts } = madeOf(
    pregameBoard(lineup, scene),
    seriesLine(lineup, { win: pregame?.win[0] ?? 0.5 }),
    tag(lineup, { states: false }),
    captionLine(lineup, { takes: ownWords }),
    records(lineup),
  );
  const source = pregame && el("span", "pregame", pregameLine(pregame, lineup));
  return { nodes: [...nodes, el("footer", "footnote", userText(map, "fitted"), source)], parts };
}

export const LAYOUTS = { auto, strip: stripAlone, curve, bar, panel, series, preview };
