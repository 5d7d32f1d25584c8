// The strip, and the drawer that `auto` opens around it.

import { swingLeadIn } from "./captions.js";
import { smallCurve } from "./curves.js";
import { el, fit, onChange, setText, userText } from "./dom.js";
import { drivers } from "./figures.js";
import { percentages, sentence } from "./format.js";
import { chanceBar } from "./scoreboard.js";

const BAR_STEPS = 200; // to which the bar's place is rounded: about a pixel each
const LEADING_CAUSES = 3;

/** The two chances and a thin bar. */
export function strip(lineup) {
  const bar = chanceBar(lineup, BAR_STEPS);
  const label = el("span", "caption");
  const [left, right] = bar.chances;
  return {
    node: el("header", "strip", left, el("div", "gauge", label, bar.node), right),
    tick(broadcast) {
      const { scene, result } = broadcast;
      const measure = scene.position_only ? "Position" : "Win chance";
      const ending = result && (result.winner === null ? "No winner" : "Game over");
      setText(label, `${ending || measure}${lineup.card.simulated ? " · Simulated" : ""}`);
      // The bar moves with the number, and is still in between.
      bar.show(percentages(lineup.share(broadcast.win))[0] / 100, broadcast.curve);
    },
  };
}

export function opensDrawer({ caption, spotlight }) {
  return Boolean(spotlight?.on || (caption?.text && ["swing", "result"].includes(caption.kind)));
}

/** The nodes under the strip that say why the drawer is open. */
function headline(lineup, caption, winner, title) {
  const team = lineup.teams.find(({ side }) => side === winner);
  if (caption?.kind === "swing") return [swingLeadIn(caption, lineup)];
  if (!team) return [userText(title || "The match so far", "fitted")];
  return [el("span", "lead-in", el("b", "", "Winner")), userText(team.name, "fitted")];
}

/** The curve, a headline and the caption. With no caption, it has the leading causes. */
export function drawer(lineup) {
  const curve = smallCurve(lineup);
  const causes = drivers(lineup, LEADING_CAUSES);
  const heading = el("div", "headline");
  const words = el("bdi", "wrapped fitted");
  const kicker = userText("", "caption");
  const account = el("div", "account", kicker, words, causes.node);
  const node = el("aside", "drawer", el("div", "curve", curve.node), heading, account);
  const write = onChange((caption, result, title) => {
    const text = caption?.detail || caption?.text || (result ? sentence(result, lineup) : "");
    const wing = lineup.wing(caption?.kind === "swing" ? caption.side : result?.winner);
    heading.className = `headline ${wing}`;
    heading.replaceChildren(...headline(lineup, caption, result?.winner, title));
    kicker.textContent = title;
    kicker.hidden = !title || !wing; // without a side to name, the headline is the title
    words.textContent = text;
    words.hidden = !text;
    causes.node.hidden = Boolean(text);
    node.querySelectorAll(".fitted").forEach(fit);
  });

  // While it closes, and until it opens again, it keeps what it last showed.
  function update(broadcast) {
    if (!opensDrawer(broadcast)) return;
    const { caption, result, scene } = broadcast;
    write(caption?.text ? caption : null, result, scene.title);
    curve.update(broadcast);
    if (!causes.node.hidden) causes.update(broadcast);
  }

  return {
    node,
    update,
    tick(broadcast) {
      const open = opensDrawer(broadcast);
      if (open && !node.matches(".open")) update(broadcast);
      node.classList.toggle("open", open);
    },
  };
}
