// The desk's status line, its on-air clock, and who drives that clock.

import { saveChoices, saveEdits, showValue } from "./desk-input.js";
import { byId, setEnabled, setText } from "./dom.js";
import { clock } from "./format.js";

const OFFLINE =
  "Not connected, and still trying. Start Initiative. With --lan, use the address that it prints.";
const LONGEST_LAG_AT_HEAD_MS = 1000;
const SPEEDS = [0.5, 1, 2, 4, 8]; // that + and − step through

function statusLine({ status }, desk) {
  if (!status || !desk) return ["offline", OFFLINE];
  return [desk.held ? "held" : status.state, desk.prompt || status.reason];
}

function lagText({ lag_ms: lagMs, length_ms: lengthMs, clock_scale: scale }) {
  if (lagMs === null) return lengthMs === null ? "" : `of ${clock(lengthMs, scale)}`;
  return lagMs < LONGEST_LAG_AT_HEAD_MS ? "Live" : `${clock(lagMs, scale)} behind`;
}

/** The next speed up or down. It is never Max, which only the menu offers. */
export function steppedSpeed(speed, faster) {
  const now = speed || Infinity;
  return faster ? SPEEDS.find((step) => step > now) : SPEEDS.findLast((step) => step < now);
}

/** The menu gains a speed that was set elsewhere, such as on the command line. */
function showSpeed(speed) {
  const menu = byId("speed");
  if (![...menu.options].some((option) => Number(option.value) === speed)) {
    const faster = [...menu.options].find(({ value }) => value === "0" || Number(value) > speed);
    menu.add(new Option(`${speed}×`, speed), faster);
  }
  showValue(menu, speed);
}

function showDriver(driver, picture) {
  const following = picture?.status === "following";
  const words = following ? "Following the picture" : "No clock in view: holding";
  setText(byId("driver"), driver === "picture" ? words : "");
  byId("driver").classList.toggle("lost", !following);
  byId("follow").hidden = driver !== "hand";
}

/** The one button that the caster most likely wants is the bright one. */
function showButtons(desk, finished) {
  const more = desk.source === "live" ? desk.queued : desk.pack_index < desk.pack.length - 1;
  const likely = desk.held ? "head" : desk.prompt || (finished && more) ? "next" : "toggle";
  for (const id of ["head", "next", "toggle"]) {
    byId(id).classList.toggle("primary", id === likely && !(finished && id === "toggle"));
  }
  const start = desk.held ? `From ${clock(desk.game_ms, desk.clock_scale)}` : "Play";
  setText(byId("toggle"), desk.paused || desk.held ? start : "Pause");
  setText(byId("next"), desk.queued ? `Next (${desk.queued})` : "Next game");
  byId("head").disabled = !desk.loaded || desk.withheld;
  byId("end").disabled = !desk.loaded;
  byId("head").ariaPressed = desk.at_head;
  byId("undo").disabled = !desk.undo;
  byId("undo").classList.toggle("warning", desk.undoes === "end");
  setText(byId("undo"), desk.undoes ? `Undo ${desk.undoes}` : "Undo");
}

export function deskClock(send) {
  const bar = byId("seek-bar");
  const time = byId("time");
  byId("speed").append(...SPEEDS.map((step) => new Option(`${step}×`, step)), new Option("Max", 0));
  byId("set-time").addEventListener("submit", async () => {
    const to = time.value;
    time.value = ""; // also if it is rejected, so that the next is not appended to it
    const reply = await send({ type: "seek", to });
    if (time.value) return;
    if (reply || !byId("question").hidden) time.blur();
  });
  saveChoices(byId("speed"), (value) => send({ type: "speed", times: Number(value) }));
  saveEdits(bar, (value) => send({ type: "seek", to: Number(value) }));

  return (broadcast, desk, picture) => {
    const [state, reason] = statusLine(broadcast, desk);
    document.body.dataset.state = state;
    setText(byId("state"), state);
    setText(byId("reason"), reason);
    const gameMs = broadcast.card ? (broadcast.result?.game_ms ?? broadcast.gameMs) : desk?.game_ms;
    const known = desk?.loaded && !desk.withheld;
    setText(byId("on-air"), known ? clock(gameMs, desk.clock_scale) : "–:––");
    setText(byId("lag"), known ? lagText(desk) : "");
    showDriver(desk?.driver, picture);
    if (!desk) return;
    setEnabled(byId("transport"), desk.loaded && !desk.withheld);
    showButtons(desk, state === "finished");
    showSpeed(desk.speed);
    bar.hidden = desk.length_ms === null;
    bar.max = desk.length_ms ?? 0;
    showValue(bar, gameMs);
  };
}
