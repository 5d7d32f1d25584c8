// The overlay for a video: its messages come in steps, each with the time of a frame.

import { extent } from "./look.js";
import { holdAnimations, stepTo } from "./time.js";

/** A `key` that is the same whenever the picture is, and its `box`. With nothing shown, no key. */
function picture(overlay, animations) {
  const shows = (node) => getComputedStyle(node).visibility === "visible";
  if (!shows(overlay)) return { key: "" };
  const parts = [...overlay.children].filter(shows);
  const frames = [document.documentElement, overlay].map((node) => node.cloneNode());
  const markup = [...frames, ...parts].map((node) => new XMLSerializer().serializeToString(node));
  return { key: markup.join("") + animations, box: extent(overlay, parts).toJSON() };
}

/** `receive` takes a message, and `drawNow` draws what has been received without any delay. */
export async function stepper(overlay, receive, drawNow) {
  stepTo(0);
  await Promise.all([...document.fonts].map((font) => font.load()));
  const changes = new MutationObserver(() => {});
  const all = { subtree: true, childList: true, attributes: true, characterData: true };
  changes.observe(document.documentElement, all);
  const queue = [];
  let shown = { key: "" };
  let moving = false;

  /** At a cut, nothing glides or fades from what was there before. Tells if the picture changed. */
  function step([ms, messages, cut]) {
    stepTo(ms);
    messages.forEach(receive);
    if (cut) drawNow();
    const touched = changes.takeRecords().length > 0;
    if (!touched && !moving && !cut) return false;
    const animations = holdAnimations(cut);
    const before = shown;
    moving = animations.length > 0;
    shown = picture(overlay, animations);
    return shown.key !== before.key;
  }

  return {
    /**
     * Queue these steps, and take steps until the picture changes or none are left. Returns how many
     * were taken, and the picture if the last of them changed it.
     */
    advance(steps) {
      queue.push(...steps);
      let taken = 0;
      while (queue.length) {
        taken += 1;
        if (step(queue.shift())) return [taken, shown];
      }
      return [taken, null];
    },
    extent: () => extent(overlay).toJSON(),
  };
}
