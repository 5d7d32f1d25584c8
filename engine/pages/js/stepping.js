// The overlay for a video: its messages come in steps, each with the time of a frame.

import { extent } from "./look.js";
import { holdAnimations, stepTo } from "./time.js";

// A picture costs a video far more than it costs a screen. So these parts, which creep, are shown
// as they stand whenever anything else changes, such as the clock, and otherwise once a second.
const DETAILS = ".scoreboard .track, .chart, .driver, .map, .players";
const DETAILS_WAIT_MS = 1000;

/** Whether a mutation cannot wait. An attribute may have been set to the value that it had. */
function isNews({ target, attributeName, oldValue }) {
  if (attributeName && target.getAttribute(attributeName) === oldValue) return false;
  return !target.closest?.(DETAILS);
}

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
  const all = { subtree: true, childList: true, attributeOldValue: true, characterData: true };
  changes.observe(document.documentElement, all);
  const queue = [];
  let shown = { key: "" };
  let shownMs = 0;
  let behind = false; // the page has changed since then
  let moving = false;

  /** At a cut, nothing glides or fades from what was there before. Tells if the picture changed. */
  function step([ms, messages, cut]) {
    stepTo(ms);
    messages.forEach(receive);
    if (cut) drawNow();
    const mutations = changes.takeRecords();
    behind ||= mutations.length > 0;
    const overdue = behind && ms - shownMs >= DETAILS_WAIT_MS;
    const due = cut || moving || overdue || mutations.some(isNews);
    const animations = due || mutations.length ? holdAnimations(cut) : [];
    moving = animations.length > 0;
    if (!due && !moving) return false;
    const before = shown;
    [shown, shownMs, behind] = [picture(overlay, animations), ms, false];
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
