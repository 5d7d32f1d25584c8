// The desk's section for the clock in the picture: OBS, the source, and the box that is read.

import { button, el, setText } from "./dom.js";
import { clock } from "./format.js";

const PREVIEW_MS = 2000;
const LEAST_DRAG = 4; // pixels; anything shorter is a click, which changes nothing
const OBS_STATES = {
  off: "In OBS, open Tools, WebSocket Server Settings, enable the server, and copy its password.",
  connecting: "Connecting to OBS…",
  connected: "Connected to OBS.",
};
const CLIENT_PORT = "6119";
const NOT_INSTALLED = 'To read a picture, run pip install ".[picture]" in the project\'s folder.';

function field(label, control) {
  return el("label", "field", label, control);
}

function input(id, options) {
  return Object.assign(el("input"), { id, maxLength: 500, spellcheck: false, ...options });
}

function obsForm(send) {
  const password = input("obs-password", { type: "password", autocomplete: "new-password" });
  const address = input("obs-address", { autocomplete: "off" });
  const connect = el("button", "", "Connect");
  const forget = button("Disconnect", () => send({ type: "forgetobs" }));
  const note = el("p", "hint");
  note.id = "obs-state";
  const fields = el("div", "row even", field("OBS password", password), field("Address", address));
  const node = el("form", "", fields, el("div", "row", connect, forget), note);
  let saved = "";

  node.addEventListener("submit", async (event) => {
    event.preventDefault();
    const command = {
      type: "connectobs",
      address: address.value || saved,
      password: password.value,
    };
    if (await send(command)) node.reset();
  });

  function show(picture) {
    const connected = picture.obs === "connected";
    saved = picture.address;
    address.placeholder = saved || "This computer";
    password.placeholder = picture.has_password ? "Saved" : "";
    fields.hidden = connect.hidden = connected;
    forget.hidden = picture.obs === "off";
    node.dataset.obs = picture.obs;
    setText(note, picture.obs_note || OBS_STATES[picture.obs] || "");
  }

  return { node, show };
}

function sourceMenu(send) {
  const menu = el("select");
  menu.id = "picture-source";
  const address = input("client-address", { autocomplete: "off" });
  const where = field("The game's address", address);
  const choice = (source, screen, client = "") => JSON.stringify({ source, screen, client });
  let listed, current;

  menu.addEventListener("change", async () => {
    if (!(await send({ type: "readclock", ...JSON.parse(menu.value) }))) menu.value = current;
  });
  address.addEventListener("change", () =>
    send({ type: "readclock", client: address.value.trim() || CLIENT_PORT }),
  );

  function show({ sources, screens, source, screen, client }) {
    // The chosen source stays in the list while OBS is away.
    const names = [...new Set([...sources, source])].filter(Boolean);
    const count = Math.max(screens, screen);
    const key = JSON.stringify([names, count, source, screen, client]);
    if (key === listed) return;
    listed = key;
    const numbers = Array.from({ length: count }, (_, at) => at + 1);
    menu.replaceChildren(
      new Option("Nothing: I run the clock myself", choice("", 0)),
      ...names.map((name) => new Option(`OBS: ${name}`, choice(name, 0))),
      ...numbers.map((number) => new Option(`Screen ${number}`, choice("", number))),
      new Option("StarCraft II itself (needs no OBS)", choice("", 0, client || CLIENT_PORT)),
    );
    menu.value = current = choice(source, screen, client);
    where.hidden = !client;
    address.value = client;
  }

  return { node: el("div", "source", field("Read the game's clock from", menu), where), show };
}

function place(frame, box) {
  frame.hidden = !box;
  if (!box) return;
  const [left, top, right, bottom] = box;
  frame.style.inset = [top, 1 - right, 1 - bottom, left]
    .map((share) => `${share * 100}%`)
    .join(" ");
}

/** The picture with the box that is read. A drag on it draws another box. */
function viewfinder(send) {
  const image = Object.assign(el("img"), { alt: "The picture", draggable: false });
  const found = el("i", "found");
  const drawn = el("i", "drawn");
  const node = el("div", "viewfinder", image, found, drawn);
  let start = null;
  let view;

  function boxTo(event) {
    const { left, top, width, height } = image.getBoundingClientRect();
    const ends = (from, to, origin, size) =>
      [Math.min(from, to), Math.max(from, to)].map((at) =>
        Math.min(Math.max((at - origin) / size, 0), 1),
      );
    const [x0, x1] = ends(start.clientX, event.clientX, left, width);
    // A stroke along the clock counts as a low box around it.
    const spare = Math.max(LEAST_DRAG - Math.abs(event.clientY - start.clientY) / 2, 0);
    const [high, low] = [start.clientY, event.clientY].sort((a, b) => a - b);
    const [y0, y1] = ends(high - spare, low + spare, top, height);
    return [x0, y0, x1, y1];
  }

  function stop() {
    start = null;
    place(drawn, null);
  }

  node.addEventListener("pointerdown", (event) => {
    if (event.button || !event.isPrimary) return;
    start = event;
    node.setPointerCapture(event.pointerId);
  });
  node.addEventListener("pointermove", (event) => start && place(drawn, boxTo(event)));
  node.addEventListener("pointercancel", stop);
  node.addEventListener("pointerup", (event) => {
    if (start && Math.abs(event.clientX - start.clientX) >= LEAST_DRAG) {
      send({ type: "findclock", box: boxTo(event) });
    }
    stop();
  });
  stop();

  function show({ source, screen, preview, box, status }) {
    if (view !== `${screen} ${source}`) image.removeAttribute("src");
    view = `${screen} ${source}`;
    if (preview) image.src = preview;
    node.hidden = !image.hasAttribute("src");
    node.dataset.status = status;
    place(found, box);
  }

  return { node, show };
}

function describe({ installed, client, status, note, shown_ms: shownMs, rate }) {
  if (!installed && !client) return NOT_INSTALLED;
  const speed = rate ? `at ${rate}×` : "paused";
  if (client) {
    if (status === "following") return `The game shows ${clock(shownMs)}, ${speed}.`;
    return note || "Waiting for a game or replay to play.";
  }
  const sentence = {
    searching: "Looking for the clock. In the game, it must be turned on.",
    found: `Found ${clock(shownMs)}. It is followed once it runs.`,
    following: `The picture shows ${clock(shownMs)}, ${speed}.`,
    lost: "No clock in view.",
  }[status];
  return [sentence, note].filter(Boolean).join(" ");
}

/** Fills `node`. Returns a function to call with each `picture` message, or null when offline. */
export function deskPicture(node, send) {
  const parts = [obsForm(send), sourceMenu(send), viewfinder(send)];
  const [form, menu, view] = parts.map((part) => part.node);
  const state = el("p");
  state.id = "picture-state";
  const again = button("Find again", () => send({ type: "findclock" }));
  const help = el(
    "div",
    "row",
    el("span", "hint", "Wrong place? Drag a box on the picture."),
    again,
  );
  node.append(el("div", "picture", form, menu, state, view, help));
  let reading = "";

  // A preview costs the server time, so it is asked for only while someone can see it.
  function askForPreview() {
    const seen = !document.hidden && !node.closest("details:not([open])");
    if (reading && seen) send({ type: "previewpicture" }, { quiet: true });
  }
  setInterval(askForPreview, PREVIEW_MS);
  node.closest("details")?.addEventListener("toggle", askForPreview);

  return (picture) => {
    const before = reading;
    reading = picture?.source || picture?.screen ? `${picture.screen} ${picture.source}` : "";
    if (!picture) return;
    for (const part of parts) part.show(picture);
    setText(state, describe(picture));
    state.dataset.status = picture.status;
    help.hidden = !reading;
    if (reading !== before) askForPreview();
  };
}
