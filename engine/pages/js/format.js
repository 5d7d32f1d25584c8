// How times, chances and causes are spelt on the desk and the overlay.

/** The same names as in engine/text.py. */
export const CAUSES = {
  economy: "Economy",
  army: "Army",
  technology: "Technology",
  fights: "Fights",
  initiative: "Map control",
  players: "Players",
};

const PREGAME_SOURCES = {
  typed: "the caster",
  recording: "the recording",
  ladder: "the ladder",
  book: "earlier games",
};

/** Game time as m:ss, or h:mm:ss from one hour on. `scale` is the match's `clock_scale`. */
export function clock(gameMs, scale = 1) {
  const seconds = Math.floor(Math.round(gameMs * scale) / 1000);
  const two = (value) => String(value % 60).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`;
  return `${start}:${two(seconds)}`;
}

/** Whole percentages of both sides. They add up to 100, and only a result reads as certain. */
export function percentages(share) {
  if (share === 0 || share === 1) return [share * 100, 100 - share * 100];
  const favourite = Math.min(99, Math.round(Math.max(share, 1 - share) * 100));
  return share > 0.5 ? [favourite, 100 - favourite] : [100 - favourite, favourite];
}

/** Side 0's chance of the series from its chance of this game, or null without `best_of`. */
export function seriesChance(series, win) {
  if (!series?.chance_if) return null;
  const [ifWon, ifLost] = series.chance_if;
  return ifLost + win * (ifWon - ifLost);
}

/** A gain of probability, in percentage points. */
export function points(gain) {
  return `+${Math.round(Math.abs(gain) * 100)}`;
}

/** Three significant digits, or a whole number from 20 on. */
export function figure(value) {
  if (value === undefined || value === null) return "–";
  return String(Math.abs(value) >= 20 ? Math.round(value) : Number(value.toPrecision(3)));
}

/** The small print of a match. */
export function footnote({ map, caveats }) {
  return [map, ...caveats].filter(Boolean).join(" · ");
}

/** The chance before the match and its source, with the left side first. */
export function pregameLine(pregame, lineup) {
  if (!pregame) return "Pre-game 50% – 50%: no ratings known";
  const [left, right] = percentages(lineup.share(pregame.win[0]));
  const ratings = pregame.ratings && lineup.teams.map(({ side }) => figure(pregame.ratings[side]));
  const basis = ratings ? `ratings ${ratings.join(" v ")} ` : "";
  const source = PREGAME_SOURCES[pregame.source] ?? pregame.source;
  return `Pre-game ${left}% – ${right}%: ${basis}from ${source}`;
}

/** The sentence of a moment, a swing or a result, with the names that the caster has chosen. */
export function sentence({ text, template }, { teams }) {
  const names = new Map(
    teams.flatMap(({ side, name, players }) => [
      [`{s${side}}`, name],
      ...players.map((player) => [`{p${player.number}}`, player.name]),
    ]),
  );
  return template ? template.replace(/\{[sp]\d\}/g, (slot) => names.get(slot) ?? slot) : text;
}
