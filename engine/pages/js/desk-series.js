// The desk's list of the series' games, its length, and its chance.

import { saveChoices, showValue } from "./desk-input.js";
import { button, byId, el, onChange, setText, userText } from "./dom.js";
import { percentages, seriesChance } from "./format.js";

const LENGTHS = [1, 3, 5, 7, 9];

function gameRow(send, { number, map, winner, on_air: onAir }, index, teams) {
  const title = number ? `Game ${number}` : "Struck out";
  const menu = el("select");
  menu.ariaLabel = `Winner of ${title.toLowerCase()}`;
  menu.append(
    new Option(winner === null ? "No winner yet" : "As recorded", ""),
    ...teams.map(({ name, side }) => new Option(name, side)),
  );
  menu.disabled = !number;
  showValue(menu, winner ?? "");
  saveChoices(menu, (side) => send({ type: "winner", index, side: side ? Number(side) : null }));
  const strike = button(number ? "Strike" : "Restore", () =>
    send({ type: "strike", index, on: Boolean(number) }),
  );
  const place = userText(onAir ? "On air" : map || "By hand", "hint");
  const wing = teams.find(({ side }) => side === winner)?.wing ?? "";
  const row = el("li", `point ${wing}`, el("span", "", el("b", "", title), place), menu, strike);
  row.dataset.once = "";
  return row;
}

function standing({ series, win }, lineup) {
  const chance = seriesChance(series, win);
  if (chance === null) return "";
  const [left, right] = percentages(lineup.share(chance));
  return `${left}% – ${right}%${series.match_point.includes(true) ? " · Match point" : ""}`;
}

export function deskSeries(send) {
  const length = byId("best-of");
  const list = byId("games");
  const earlier = [...document.querySelectorAll("#earlier button")];
  let sides = [0, 1];
  byId("series").open = matchMedia("(min-width: 50rem)").matches;
  length.append(...LENGTHS.map((games) => new Option(`Best of ${games}`, games)));
  saveChoices(length, (games) => send({ type: "set", best_of: Number(games) }));
  earlier.forEach((one, at) => {
    one.addEventListener("click", () => send({ type: "earlier", side: sides[at] }));
  });
  const showGames = onChange((games, teams) => {
    const grown = games.length > list.children.length;
    list.replaceChildren(...games.map((game, index) => gameRow(send, game, index, teams)));
    if (grown) list.scrollTop = list.scrollHeight;
  });

  return (broadcast, desk, lineup) => {
    const teams = lineup.teams.map(({ name, side, wing }) => ({ name: name ?? wing, side, wing }));
    sides = teams.map(({ side }) => side);
    earlier.forEach((one, at) => setText(one.firstChild, teams[at].name));
    if (![...length.options].some(({ value }) => Number(value) === desk.best_of)) {
      length.add(new Option(`Best of ${desk.best_of}`, desk.best_of));
    }
    showValue(length, desk.best_of);
    showGames(desk.games, teams);
    setText(byId("series-chance"), standing(broadcast, lineup));
  };
}
