// The control desk. It keeps no state of its own: it sends commands and shows what comes back.

import { Broadcast, connect } from "./broadcast.js";
import { deskClock, steppedSpeed } from "./desk-clock.js";
import { guardClicks, listenForKeys, saveEdits, showValue } from "./desk-input.js";
import { deskLook } from "./desk-look.js";
import { deskPicture } from "./desk-picture.js";
import { deskSeries } from "./desk-series.js";
import { deskSides } from "./desk-sides.js";
import { deskSource } from "./desk-source.js";
import { deskStory } from "./desk-story.js";
import { byId, onChange, setEnabled, setText } from "./dom.js";
import { lineUp, sideOrder } from "./lineup.js";

const NOBODY = [{ players: [] }, { players: [] }];

const broadcast = new Broadcast();
const awaited = []; // each command gets one reply, in order
const settings = document.querySelectorAll("[data-setting]");
let desk = null;
let picture = null;
let proposed = null; // the command that the question on screen is about

/** Show a line over the foot of the desk or in the picker. With a command, it is a question. */
function tell(text, command = null) {
  proposed = command;
  for (const line of document.querySelectorAll(".error")) setText(line, command ? "" : text);
  setText(byId("question-text"), command ? text : "");
  byId("question").hidden = !command;
}

/** Resolves to the reply, or to null once the reason is on screen. `quiet` leaves that line alone. */
async function send(command, { quiet = false } = {}) {
  const reply = transmit(command) && (await new Promise((resolve) => awaited.push(resolve)));
  const error = reply ? reply.error : "Not connected.";
  if (!quiet) tell(error, reply?.confirm ? { ...command, confirm: true } : null);
  return error ? null : reply;
}

const showClock = deskClock(send);
const showSides = deskSides(send);
const showSeries = deskSeries(send);
const showStory = deskStory(send);
const showPicture = deskPicture(byId("picture"), send);
const source = deskSource(send);
const look = deskLook(send);

// A question about one match must not be answered in the next.
const dropQuestion = onChange(() => proposed && tell(""));

const draw = broadcast.ticking(() => {
  const { card, scene } = broadcast;
  setEnabled(byId("controls"), Boolean(desk));
  byId("controls").dataset.onAir = Boolean(card);
  byId("curve").ariaPressed = Boolean(broadcast.spotlight?.on);
  showClock(broadcast, desk, picture);
  if (!desk || !scene) return;
  const between = { sides: desk.sides.length ? desk.sides : NOBODY, clock_scale: desk.clock_scale };
  const lineup = lineUp(card ?? between, scene);
  showSides(broadcast, desk, lineup);
  showSeries(broadcast, desk, lineup);
  showStory(broadcast, desk, lineup);
});

/** Unlike `draw`, this runs at once, and a desk that shows its settings must take keys. */
function showSettings() {
  const { scene } = broadcast;
  setEnabled(byId("controls"), true);
  for (const field of settings) showValue(field, { ...scene, ...desk }[field.dataset.setting]);
  setText(byId("show"), scene.visible ? "Hide overlay" : "Show overlay");
  byId("show").classList.toggle("warning", !scene.visible);
  byId("swap").ariaPressed = scene.swapped;
  source.show(desk);
  look.show(scene, desk);
}

function takePicture(message) {
  picture = message;
  showPicture(picture);
  look.showObs(picture);
}

function receive(message) {
  if (message.type === "desk" && !desk) tell(""); // whatever it said was of the lost connection
  if (message.type === "reply") awaited.shift()?.(message);
  else if (message.type === "desk") desk = message;
  else if (message.type === "picture") takePicture(message);
  else broadcast.take(message);
  dropQuestion(broadcast.card?.id);
  if (desk && broadcast.scene && ["desk", "scene"].includes(message.type)) showSettings();
  draw();
}

function lose() {
  for (const resolve of awaited.splice(0)) resolve(null);
  broadcast.reset();
  desk = null;
  takePicture(null);
  draw();
}

function point(wing, by) {
  if (desk) send({ type: "point", side: sideOrder(broadcast.scene)[wing], by });
}

function stepSpeed(faster) {
  const times = desk && steppedSpeed(desk.speed, faster);
  if (times) send({ type: "speed", times });
}

const transmit = connect(`ws/desk${location.search}`, receive, lose);

for (const button of document.querySelectorAll("[data-command]")) {
  button.addEventListener("click", () => send(JSON.parse(button.dataset.command)));
}
for (const field of settings) {
  saveEdits(field, (value) => send({ type: "set", [field.dataset.setting]: value }));
}
byId("confirm").addEventListener("click", () => send(proposed));
guardClicks();
addEventListener("click", ({ target }) => target.closest("#confirm, #speed") || tell(""), true);
addEventListener("submit", (event) => event.preventDefault());
addEventListener("focusout", draw); // some changes wait until the typing is over
listenForKeys({
  "+": () => stepSpeed(true),
  "=": () => stepSpeed(true),
  "-": () => stepSpeed(false),
  1: () => point(0, 1),
  2: () => point(1, 1),
  "shift+1": () => point(0, -1),
  "shift+2": () => point(1, -1),
  o: source.choose,
  escape: () => tell(""),
});
