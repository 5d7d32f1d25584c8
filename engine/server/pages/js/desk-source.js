// The desk's choice between live matches and recordings, with a way to find the latter.

import { button, byId, el, userText } from "./dom.js";

export function deskSource(send) {
  const picker = byId("picker");
  const path = byId("path");
  const trail = []; // the folders that led to the one listed

  async function browse(folders) {
    const reply = await send({ type: "browse", path: folders.at(-1) ?? "" });
    if (!reply) return;
    trail.splice(0, Infinity, ...folders);
    path.value = trail.at(-1) ?? "";
    byId("back").disabled = !trail.length;
    byId("entries").replaceChildren(...reply.entries.map(entry));
    if (picker.open) byId("entries").querySelector("button")?.focus();
    else picker.showModal();
  }

  async function open(file) {
    if (await send({ type: "open", path: file })) picker.close();
  }

  function entry({ name, path: place, folder }) {
    const choose = () => (folder ? browse([...trail, place]) : open(place));
    return el("li", folder ? "folder" : "", button(userText(name), choose));
  }

  byId("recordings").addEventListener("click", () => browse([]));
  byId("back").addEventListener("click", () => browse(trail.slice(0, -1)));
  byId("cancel").addEventListener("click", () => picker.close());
  // Windows' "Copy as path" adds quotes.
  byId("open").addEventListener("submit", () => open(path.value.trim().replace(/^"(.*)"$/, "$1")));
  const pack = byId("pack");
  pack.addEventListener("change", () => send({ type: "pick", index: pack.selectedIndex }));

  let listed;
  return (desk) => {
    const live = desk.source === "live";
    document.body.dataset.source = desk.source;
    byId("live").ariaPressed = live;
    byId("recordings").ariaPressed = !live;
    const key = JSON.stringify([desk.pack, desk.pack_index, desk.folders]);
    if (key === listed) return;
    listed = key;
    pack.replaceChildren(...desk.pack.map((name) => new Option(name)));
    pack.selectedIndex = desk.pack_index;
    byId("folders").replaceChildren(...desk.folders.map((folder) => el("li", "", folder)));
  };
}
