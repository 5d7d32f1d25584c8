// The overlay: on screen only while the server is connected and has a match on air.

import { Broadcast, connect } from "./broadcast.js";
import { byId, fit, onChange } from "./dom.js";
import { LAYOUTS } from "./layouts.js";
import { lineUp, wearColours } from "./lineup.js";
import { chooseLook, placeOverlay } from "./look.js";
import { stepper } from "./stepping.js";
import { throttled } from "./time.js";

const DETAIL_GAP_MS = 250;

const query = new URLSearchParams(location.search);
const overlay = byId("overlay");
const customCss = new CSSStyleSheet();
const broadcast = new Broadcast();
let parts = [];
let look = null;

const onAir = () => Boolean(broadcast.card && broadcast.scene?.visible);
const drawParts = (verb) => parts.forEach((part) => part[verb]?.(broadcast));

/** Draw everything, and measure it afresh. */
function arrange() {
  if (!onAir() || !look) return;
  drawParts("tick");
  drawParts("update");
  placeOverlay(overlay, look);
  overlay.querySelectorAll(".fitted").forEach(fit);
  drawParts("update"); // labels are placed by their final size
}

/** Its arguments are all that the nodes depend on. The parts show the rest in place. */
const build = onChange((card, scene, chosen) => {
  look = chosen;
  const { layout, position, theme } = look;
  const lineup = lineUp(card, scene);
  const built = LAYOUTS[layout](lineup, scene);
  Object.assign(document.documentElement.dataset, { layout, position, theme });
  overlay.dataset.players = Math.max(...card.sides.map((side) => side.players.length));
  overlay.style.setProperty("--players", overlay.dataset.players);
  const players = lineup.teams.flatMap((team) => team.players);
  const letters = players.map(({ name, faction }) => name.length + faction.length);
  overlay.style.setProperty("--letters", Math.max(...letters));
  wearColours(lineup);
  customCss.replaceSync(`${scene.css}\n${query.get("css") ?? ""}`);
  overlay.replaceChildren(...built.nodes);
  parts = built.parts;
  arrange();
});

/** Its arguments are what changes the size of the overlay, or the room in it. */
const rearrange = onChange(arrange);

function drawBoard() {
  overlay.classList.toggle("shown", onAir());
  if (!onAir()) return;
  const { card, scene, status, result, series, preview, overdue } = broadcast;
  const { names, swapped, css, show_score, position_only } = scene;
  build(card, { names, swapped, css, show_score, position_only }, chooseLook(query, scene));
  rearrange(scene.score, series?.games.length, Boolean(series?.chance_if), preview);
  drawParts("tick");
  overlay.classList.toggle(
    "stale",
    status.state === "stalled" || result?.winner === null || overdue,
  );
}

function drawDetails() {
  if (onAir()) drawParts("update");
}

const askForBoard = broadcast.ticking(drawBoard);
const askForDetails = throttled(drawDetails, DETAIL_GAP_MS);

function receive(message) {
  broadcast.take(message);
  askForBoard();
  if (message.type !== "clock") askForDetails();
}

function lose() {
  broadcast.reset();
  askForBoard();
}

function drawNow() {
  drawBoard();
  drawDetails();
}

document.adoptedStyleSheets = [customCss];
addEventListener("resize", arrange);
document.fonts.addEventListener("loadingdone", arrange);
if (query.has("stepped")) window.stepper = stepper(overlay, receive, drawNow);
else connect(query.has("preview") ? "ws?preview" : "ws", receive, lose);
parent.postMessage("overlay loaded", "*"); // obs.html waits for this
