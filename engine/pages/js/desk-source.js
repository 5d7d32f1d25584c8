// The desk's choice between live matches and recordings, with a way to find the latter.

import { saveChoices, showValue } from "./desk-input.js";
import { button, byId, el, onChange, setText, userText } from "./dom.js";

function recordingPicker(send) {
  const picker = byId("picker");
  const path = byId("path");

  async function browse(folder) {
    const typed = path.value;
    const reply = await send({ type: "browse", path: folder });
    if (!reply) return;
    byId("entries").replaceChildren(...reply.entries.map(entry));
    if (path.value !== typed) return; // the caster has begun to type a path meanwhile
    path.value = folder;
    if (picker.open) byId("entries").querySelector("button")?.focus();
    else picker.showModal();
  }

  async function open(file) {
    if (byId("opening").textContent) return;
    setText(byId("opening"), "Opening… A match id or link is downloaded from the game's service.");
    const reply = await send({ type: "open", path: file });
    setText(byId("opening"), "");
    if (reply || !byId("question").hidden) picker.close();
  }

  function entry({ name, path: place, folder }) {
    const choose = () => (folder ? browse(place) : open(place));
    const node = el("li", folder ? "folder" : "", button(userText(name), choose));
    node.dataset.once = "";
    return node;
  }

  byId("places").addEventListener("click", () => browse(""));
  byId("cancel").addEventListener("click", () => picker.close());
  byId("open").addEventListener("submit", () => open(path.value));
  return () => browse("");
}

/** Returns `show`, for each `desk` message, and `choose`, which opens the picker. */
export function deskSource(send) {
  const choose = recordingPicker(send);
  const pack = byId("pack");
  let canReturn = false; // to a pack that was left for Live
  byId("recordings").addEventListener("click", () =>
    canReturn ? send({ type: "recordings" }) : choose(),
  );
  saveChoices(pack, (index) => send({ type: "pick", index: Number(index) }));

  const showPack = onChange((names) => {
    pack.replaceChildren(...names.map((name, index) => new Option(name, index)));
  });
  const showFolders = onChange((folders) => {
    byId("folders").replaceChildren(...folders.map((folder) => el("li", "", folder)));
  });

  function show(desk) {
    const live = desk.source === "live";
    canReturn = live && desk.pack.length > 0;
    document.body.dataset.source = desk.source;
    byId("live").ariaPressed = live;
    byId("recordings").ariaPressed = !live;
    setText(byId("recordings"), canReturn ? "Recordings" : "Recordings…");
    byId("spectating").classList.toggle("needed", desk.withheld);
    showPack(desk.pack);
    showValue(pack, desk.pack_index);
    showFolders(desk.folders);
  }

  return { show, choose };
}
