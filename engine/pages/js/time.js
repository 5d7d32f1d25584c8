// The pages' only clock. It is the real one, unless `stepTo` has been called: from then on time
// passes only when it is told to, so that a video can be drawn frame by frame.

let steppedMs = null;
let waiting = []; // the stepped clock's timers, each with `dueMs` and `work`
const begunMs = new WeakMap(); // by CSS animation

export const now = () => steppedMs ?? performance.now();

/** Run `work` after a delay. Returns a function that calls that off. */
export function later(work, delayMs) {
  if (steppedMs === null) {
    const timer = setTimeout(work, delayMs);
    return () => clearTimeout(timer);
  }
  const timer = { dueMs: steppedMs + delayMs, work };
  waiting.push(timer);
  return () => (timer.work = null);
}

export function nextFrame(work) {
  if (steppedMs === null) requestAnimationFrame(work);
  else later(work, 0);
}

/** Calls to the returned function are merged into runs of `work` at least `gapMs` apart. */
export function throttled(work, gapMs) {
  const gatherMs = 8; // so that messages which were sent together are drawn together
  let ranAt = -Infinity;
  let due = false;
  const run = () => {
    due = false;
    ranAt = now();
    work();
  };
  return () => {
    if (!due) later(run, Math.max(gatherMs, ranAt + gapMs - now()));
    due = true;
  };
}

/** Set the clock, and run the timers that are due. Those that they set wait for the next step. */
export function stepTo(ms) {
  steppedMs = ms;
  const due = waiting.filter(({ dueMs }) => dueMs <= ms);
  waiting = waiting.filter(({ dueMs }) => dueMs > ms);
  for (const timer of due) timer.work?.();
}

/**
 * Hold each CSS transition and animation where the stepped clock puts it, or with `toEnd` complete
 * it. Returns how far each of those that are under way has come.
 */
export function holdAnimations(toEnd) {
  return document.getAnimations().flatMap((animation) => {
    if (!begunMs.has(animation)) begunMs.set(animation, steppedMs);
    const ageMs = steppedMs - begunMs.get(animation);
    const { endTime } = animation.effect.getComputedTiming();
    if (ageMs >= endTime || (toEnd && Number.isFinite(endTime))) {
      animation.finish();
      return [];
    }
    animation.pause();
    animation.currentTime = ageMs;
    return [Math.round(ageMs)];
  });
}
