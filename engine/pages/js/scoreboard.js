// The bar: who plays, each side's chance and the clock, with its tabs and the line for the series.

import { el, fit, onChange, setText, userText } from "./dom.js";
import { percentages, seriesChance } from "./format.js";
import { playerLabel, swatch } from "./lineup.js";
import { nextFrame, now } from "./time.js";

// The initiative is taken above the first level and kept above the second, so it cannot flicker.
const TAKE_INITIATIVE = 0.05;
const KEEP_INITIATIVE = 0.03;
const GLIDE_MS = 180; // the time constant
const BAR_STEPS = 2500; // to which the bar's place is rounded: about half a pixel each
const MOST_FACTIONS = 4; // on the line under a team's name
const STATE_TAGS = { paused: "Paused", stalled: "Waiting for the game", finished: "Game over" };

/** Returns a function that eases a value towards a target, and asks for no frames once near it. */
function glide(show, near) {
  let value, target, shownAt;
  let moving = false;

  function step() {
    value += (target - value) * (1 - Math.exp((shownAt - now()) / GLIDE_MS));
    shownAt = now();
    moving = Math.abs(target - value) > near;
    if (moving) nextFrame(step);
    else value = target;
    show(value);
  }

  return (next, atOnce) => {
    target = next;
    if (atOnce) {
      show((value = target));
    } else if (!moving && value !== target) {
      moving = true;
      shownAt = now();
      nextFrame(step);
    }
  };
}

/** The bar in the sides' colours, and the two `chances` that glide with it. */
export function chanceBar({ teams }, steps = BAR_STEPS) {
  const percents = teams.map(() => el("span", "percent"));
  const fill = el("i", "fill");
  const moveTo = glide((share) => {
    const rest = steps - Math.round(share * steps);
    fill.style.transform = `translateX(${(-100 * rest) / steps}%)`;
    percentages(share).forEach((percent, at) => setText(percents[at], String(percent)));
  }, 1 / steps);
  let drawnCurve;
  return {
    node: el("div", "track", fill),
    chances: teams.map(({ wing }, at) =>
      el("span", `chance ${wing}`, percents[at], el("small", "", "%")),
    ),
    show(share, curve) {
      // A jump of the clock brings a new curve. The numbers between the two times never held.
      moveTo(share, curve !== drawnCurve);
      drawnCurve = curve;
    },
  };
}

function names({ name, named, players }, rosters) {
  if (players.length > 1 && !named && rosters) {
    const roster = el("div", "names roster fitted", ...players.map(playerLabel));
    roster.style.setProperty("--rows", Math.max(2, Math.ceil(players.length / 2)));
    return roster;
  }
  const factions = players.map((player) => player.faction).filter(Boolean);
  const about = players.length > MOST_FACTIONS ? `${players.length} players` : factions.join(" · ");
  const colour = players.length === 1 && swatch(players[0]);
  const under = el("span", "player fitted", colour, userText(about));
  return el("div", "names", userText(name, "name fitted"), under);
}

export function teamHalf(team, chance, { rosters, scored }) {
  const score = el("span", "score");
  const badge = el("span", "badge");
  const node = el("div", `team ${team.wing}`, scored && score, names(team, rosters), chance, badge);
  return { node, badge, showScore: (points) => setText(score, String(points)) };
}

/** With `rosters`, a team that has no name of its own lists its players. `scored` adds the score. */
export function scoreboard(lineup, options) {
  const bar = chanceBar(lineup);
  const halves = lineup.teams.map((team, at) => teamHalf(team, bar.chances[at], options));
  const time = el("span", "clock");
  const measure = el("span", "caption");
  const middle = el("div", "middle", time, measure);
  let holder = null;
  return {
    node: el("header", "scoreboard", halves[0].node, middle, halves[1].node, bar.node),
    tick({ scene, curve, result, gameMs, win }) {
      setText(time, lineup.clock(result?.game_ms ?? gameMs));
      setText(measure, scene.position_only ? "Position" : "Win chance");
      bar.show(lineup.share(win), curve);

      const initiative = curve.points.at(-1)?.initiative ?? 0;
      const leader = initiative > 0 ? 0 : 1;
      const needed = leader === holder ? KEEP_INITIATIVE : TAKE_INITIATIVE;
      holder = Math.abs(initiative) > needed ? leader : null;
      const [badged, label] = result ? [result.winner, "Winner"] : [holder, "Initiative"];
      lineup.teams.forEach(({ side }, at) => {
        halves[at].showScore(scene.score[side]);
        setText(halves[at].badge, side === badged ? label : "");
        halves[at].badge.classList.toggle("on", side === badged);
      });
    },
  };
}

/** The tab with the title and, with `states`, what is unusual about the clock. */
export function tag(lineup, { states }) {
  const title = userText("", "fitted");
  const titleTab = el("span", "title", title);
  const state = el("span", "state");
  const show = onChange((heading, words) => {
    state.textContent = words.filter(Boolean).join(" · ");
    title.textContent = heading;
    titleTab.hidden = !heading;
    state.hidden = !state.textContent;
    fit(title);
  });
  return {
    node: el("div", "tag", titleTab, state),
    tick({ scene, status, result }) {
      const word = result?.winner === null ? "No winner" : STATE_TAGS[status.state];
      show(scene.title, [lineup.card.simulated && "Simulated", states && word]);
    },
  };
}

/**
 * Each side's chance of the series, and match point, once the length of the series is known. With
 * `scored` it is the only place for the score, so it gives that too. `win` stands in for the chance
 * that is on air.
 */
export function seriesLine(lineup, { scored = false, win } = {}) {
  const sides = lineup.teams.map(({ wing }) => {
    const [chance, point] = [el("b", "series-chance"), el("span", "match-point")];
    return { chance, point, node: el("span", wing, chance, point) };
  });
  const label = el("span", "caption");
  const node = el("div", "series-line", sides[0].node, label, sides[1].node);
  return {
    node,
    tick(broadcast) {
      const { series, scene } = broadcast;
      const seriesWin = seriesChance(series, win ?? broadcast.win);
      const known = seriesWin !== null;
      node.hidden = !known && !scored;
      const percents = known ? percentages(lineup.share(seriesWin)) : [];
      const open = known && !percents.includes(100);
      const decider = open && series.match_point.every(Boolean);
      const score = lineup.teams.map(({ side }) => scene.score[side]).join("–");
      setText(label, `Series${scored ? ` ${score}` : ""}${decider ? " · Decider" : ""}`);
      lineup.teams.forEach(({ side }, at) => {
        const matchPoint = open && !decider && series.match_point[side];
        setText(sides[at].chance, known ? `${percents[at]}%` : "");
        setText(sides[at].point, matchPoint ? "Match point" : percents[at] === 100 ? "Won" : "");
      });
    },
  };
}
