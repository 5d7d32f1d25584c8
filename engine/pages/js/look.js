// The overlay's look: read from its address or taken from the desk, and kept inside the picture.

const root = document.documentElement;

/** The first choice of each option is its default. */
export const CHOICES = {
  layout: ["auto", "strip", "curve", "bar", "panel", "series", "preview"],
  position: [
    "top",
    "top-left",
    "top-right",
    "left",
    "centre",
    "right",
    "bottom-left",
    "bottom",
    "bottom-right",
  ],
  theme: ["dark", "light"],
};

const RANGES = {
  scale: { standard: 1, least: 0.4, most: 3 },
  x: { standard: 0, least: -1920, most: 1920 },
  y: { standard: 0, least: -1080, most: 1080 },
};

export const OPTIONS = Object.keys({ ...CHOICES, ...RANGES });

const MARGIN = 1 / 240; // of the picture's width, kept free around an overlay that fills it

/** A value that makes no sense gives the default, since nobody reads errors on an overlay. */
export function readOption(name, text) {
  const typed = (text ?? "").trim().toLowerCase().replace("center", "centre");
  if (name in CHOICES) return CHOICES[name].includes(typed) ? typed : CHOICES[name][0];
  const { standard, least, most } = RANGES[name];
  const value = parseFloat(typed.replace(",", ".")) / (typed.endsWith("%") ? 100 : 1);
  return Number.isNaN(value) ? standard : Math.min(most, Math.max(least, value));
}

/** An address that sets any option has a look of its own. One that sets none follows the desk. */
export function chooseLook(query, scene) {
  const own = OPTIONS.some((name) => query.has(name));
  const value = (name) => (own ? readOption(name, query.get(name)) : scene[name]);
  return Object.fromEntries(OPTIONS.map((name) => [name, value(name)]));
}

/** The box around the overlay and all that hangs on it, whether that shows just now or not. */
export function extent(overlay, parts = overlay.children) {
  const boxes = [overlay, ...parts]
    .filter((node) => !node.hidden)
    .map((node) => node.getBoundingClientRect());
  const [left, top] = ["left", "top"].map((edge) => Math.min(...boxes.map((box) => box[edge])));
  const [right, bottom] = ["right", "bottom"].map((edge) =>
    Math.max(...boxes.map((box) => box[edge])),
  );
  return new DOMRect(left, top, right - left, bottom - top);
}

/** Scale and move the overlay as the look asks, but no further than the edges of the picture. */
export function placeOverlay(overlay, { scale, x, y }) {
  const margin = innerWidth * MARGIN;
  const [width, height] = [innerWidth, innerHeight].map((length) => length - 2 * margin);
  overlay.style.left = overlay.style.top = 0;
  root.style.setProperty("--scale", scale);
  const asked = extent(overlay);
  const room = Math.min(width / asked.width, height / asked.height);
  if (room < 1) root.style.setProperty("--scale", scale * room);

  const box = extent(overlay);
  const shift = (wanted, from, to, length) =>
    Math.max(margin - from, Math.min(margin + length - to, (wanted * innerWidth) / 1920));
  overlay.style.left = `${shift(x, box.left, box.right, width)}px`;
  overlay.style.top = `${shift(y, box.top, box.bottom, height)}px`;
}
