// The figures behind the number: which side each cause favours, and what each player has.

import { el, fit, onChange, setText, userText } from "./dom.js";
import { CAUSES, figure, points, sentence } from "./format.js";
import { playerLabel } from "./lineup.js";

const SMALLEST_SCALE = 0.15;
const STANDING = {
  age: "Age",
  workers: "Workers",
  army: "Army",
  army_supply: "Army supply",
  losses: "Losses",
  lost_value: "Resources lost",
  bank: "Bank",
};
const WEIGHED = { army: "army_supply", losses: "lost_value" }; // these replace a count of heads
const USUAL_COLUMNS = 4; // skill variables fill what the standing leaves, and get at least one
// A lead must be at least this large, as a count and as a part of the larger side.
const LEAST_LEAD = 3;
const LEAST_LEAD_SHARE = 0.15;

function driver(teams) {
  const label = el("span", "cause");
  const value = el("b", "value");
  const fact = userText("", "fact fitted");
  const pulls = teams.map(({ wing }) => el("i", wing));
  const node = el("div", "driver", label, el("span", "pulls", ...pulls), value, fact);
  return {
    node,
    /** `facts` are by side. Without one for the side that is favoured, that side is named. */
    show(cause, lead, scale, facts) {
      const team = Math.abs(lead) < 0.005 ? null : teams[lead > 0 ? 0 : 1];
      node.className = `driver ${team?.wing ?? ""}`;
      setText(label, CAUSES[cause]);
      setText(value, team ? points(lead) : "0");
      setText(fact, team ? facts?.[team.side] || team.name : "Even");
      [lead, -lead].forEach((pull, at) => {
        pulls[at].style.transform = `scaleX(${Math.max(0, pull / scale).toFixed(2)})`;
      });
    },
  };
}

function ratingFacts(pregame) {
  const ratings = pregame?.ratings?.map(figure);
  return (
    ratings && [`rated ${ratings[0]} to ${ratings[1]}`, `rated ${ratings[1]} to ${ratings[0]}`]
  );
}

/**
 * Each cause pulls towards one side, by so many percentage points, and has a fact to back it. With
 * `most`, only the strongest are shown. After the result, how the match ended takes their place.
 */
export function drivers(lineup, most = Infinity) {
  // "Players" is who they are, and in a team game also who has resigned.
  const people = lineup.card.pregame || lineup.teams.some((team) => team.players.length > 1);
  const causes = Object.keys(CAUSES).filter((cause) => cause !== "players" || people);
  const rows = causes.slice(0, most).map(() => driver(lineup.teams));
  const ending = el("bdi", "wrapped");
  const node = el("div", "drivers", ...rows.map((row) => row.node), el("p", "ending", ending));
  return {
    node,
    tick({ result }) {
      node.classList.toggle("ended", Boolean(result));
      setText(ending, result ? sentence(result, lineup) : "");
    },
    update({ prediction, win, facts }) {
      const why = prediction?.why ?? { players: win - 0.5 };
      const size = (cause) => Math.abs(why[cause] ?? 0);
      const backing = { players: ratingFacts(lineup.card.pregame), ...facts?.causes };
      const scale = Math.max(SMALLEST_SCALE, ...causes.map(size));
      const strongest = [...causes].sort((a, b) => size(b) - size(a)).slice(0, most);
      causes
        .filter((cause) => strongest.includes(cause))
        .forEach((cause, at) => {
          rows[at].show(cause, lineup.lead(why[cause] ?? 0), scale, backing[cause]);
        });
    },
  };
}

/** A column has a `title`, and a `cell` for each player or, if it is a `lead`, for each team. */
function standingColumns({ players, estimated, leads }, teams) {
  const byNumber = new Map(players.map((own) => [own.number, own]));
  const column = ([field, title]) => {
    const value = (player) => byNumber.get(player.number)?.[field] ?? null;
    const total = (team) => team.players.reduce((sum, player) => sum + value(player), 0);
    const estimate = estimated.includes(field) || leads.includes(field);
    const count = (player) =>
      value(player) === null ? "–" : `${estimate ? "≈" : ""}${value(player)}`;
    const comparison = (_, team) => {
      if (teams.some((one) => one.players.some((player) => value(player) === null))) return "–";
      const [own, other] = [team, teams.find((one) => one !== team)].map(total);
      const least = Math.max(LEAST_LEAD, LEAST_LEAD_SHARE * Math.max(own, other));
      if (Math.abs(own - other) < least) return "Even";
      return own > other ? "More" : "Less";
    };
    const lead = leads.includes(field);
    return { title, estimate, lead, cell: lead ? comparison : count };
  };
  const known = (field) => players.some((own) => (own[field] ?? null) !== null);
  const shown = ([field]) => known(field) && !known(WEIGHED[field]);
  return Object.entries(STANDING).filter(shown).map(column);
}

function skillColumns({ skills }) {
  const byNumber = new Map(skills.map(({ number, variables }) => [number, variables]));
  const titles = new Set(skills.flatMap(({ variables }) => Object.keys(variables)));
  const cell = (title) => (player) => figure(byNumber.get(player.number)?.[title]);
  return [...titles].map((title) => ({ title, cell: cell(title) }));
}

/** The table without its figures. A lead is the team's, so its one cell spans the team's rows. */
function teamTable({ players, wing }, columns) {
  const heading = ({ title, estimate }) =>
    el("th", "", title, estimate && el("small", "", " est."));
  const cell = ({ lead }) => Object.assign(el("td"), lead && { rowSpan: players.length });
  const row = (player, at) => {
    const cells = columns.filter(({ lead }) => !lead || !at).map(cell);
    return el("tr", "", el("th", "fitted", playerLabel(player)), ...cells);
  };
  const head = el("thead", "", el("tr", "", el("th"), ...columns.map(heading)));
  return el("div", `skills ${wing}`, el("table", "", head, el("tbody", "", ...players.map(row))));
}

/** A table for each team, with each player's standing and pace. */
export function playerTables({ teams }) {
  const node = el("div", "players");
  const build = onChange((columns) => {
    node.replaceChildren(...teams.map((team) => teamTable(team, columns)));
  });
  const fill = onChange((columns, texts) => {
    build(columns);
    node.querySelectorAll("td").forEach((cell, at) => setText(cell, texts[at]));
    node.querySelectorAll(".fitted").forEach(fit);
  });
  build([]);
  return {
    node,
    update({ standing, activity }) {
      if (!activity) return; // it follows a jump at once, and the tables need not blink
      const held = standing ? standingColumns(standing, teams) : [];
      const skills = skillColumns(activity).slice(0, Math.max(1, USUAL_COLUMNS - held.length));
      const columns = [...held, ...skills];
      const texts = teams.flatMap((team) =>
        team.players.flatMap((player, at) =>
          columns.filter(({ lead }) => !lead || !at).map(({ cell }) => cell(player, team)),
        ),
      );
      fill(columns, texts);
    },
  };
}
