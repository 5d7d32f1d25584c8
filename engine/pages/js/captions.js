// The server's caption: what leads it in, and the line that carries it.

import { el, onChange } from "./dom.js";
import { points, pregameLine } from "./format.js";

const OPENING_MS = 90_000; // for which a layout with no small print captions the pre-game chance

/** What says that a caption is of a swing, and since when. Its `detail` is the rest of its text. */
export function swingLeadIn({ size, since_ms: sinceMs }, lineup) {
  const since = el("span", "since", `since ${lineup.clock(sinceMs)}`);
  return el("span", "lead-in", el("b", "", `Swing ${points(size)}`), " ", since, " ");
}

/**
 * A line by the overlay, for the captions that `takes` accepts. With `opening`, the pre-game chance
 * stands in for them early in a match.
 */
export function captionLine(lineup, { takes = () => true, opening = false }) {
  const words = el("span", "wrapped");
  const node = el("div", "story", el("p", "", words));
  const show = onChange((caption) => {
    node.classList.toggle("on", Boolean(caption));
    if (!caption) return; // the last one stays while it fades
    node.className = `story on ${lineup.wing(caption.side)}`;
    words.replaceChildren(el("bdi", "", caption.detail || caption.text));
    if (caption.detail) words.prepend(swingLeadIn(caption, lineup));
  });
  return {
    node,
    tick(broadcast) {
      const { caption, scene, gameMs } = broadcast;
      const early = opening && scene.captions && !scene.position_only && gameMs < OPENING_MS;
      if (caption?.text && takes(caption, broadcast)) show(caption);
      else show(early ? { text: pregameLine(lineup.card.pregame, lineup) } : null);
    },
  };
}
