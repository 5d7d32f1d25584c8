// Moves each curve's read-out with the pointer, a finger or the keys. The page is whole without it.

/** As in format.js, which a page that stands alone cannot import. */
function clock(ms) {
  const [hours, minutes, seconds] = [3_600_000, 60_000, 1000].map((unit) => Math.floor(ms / unit));
  const two = (count) => String(count % 60).padStart(2, "0");
  return hours ? `${hours}:${two(minutes)}:${two(seconds)}` : `${minutes}:${two(seconds)}`;
}

function write([first, second], share) {
  first.textContent = `${share}%`;
  second.textContent = `${100 - share}%`;
}

function follow(chart) {
  const plot = chart.querySelector(".plot");
  const cursor = plot.querySelector(".cursor");
  const numbers = (name) => plot.dataset[name]?.split(" ").map(Number);
  const [start, end, step] = numbers("times");
  const shares = numbers("shares");
  const alone = numbers("alone");
  const times = shares.map((_, at) => Math.min(start + at * step, end));
  const places = times.map((time) => (time - start) / (end - start || 1));
  const last = times.length - 1;
  let at = last;

  function show(wanted) {
    at = Math.min(Math.max(wanted, 0), last);
    chart.querySelector(".time").textContent = clock(times[at]);
    write(chart.querySelectorAll(".chance"), shares[at]);
    if (alone) write(chart.querySelectorAll(".chance-alone"), alone[at]);
    cursor.style.left = `${100 * places[at]}%`;
    cursor.style.setProperty("--y", `${100 - shares[at]}%`);
    plot.setAttribute("aria-valuenow", at);
    const words = [...chart.querySelectorAll(".readout > *")].map((part) => part.textContent);
    plot.setAttribute("aria-valuetext", words.join(", "));
  }

  function point({ clientX }) {
    const { left, width } = plot.getBoundingClientRect();
    const gaps = places.map((place) => Math.abs(place - (clientX - left) / width));
    show(gaps.indexOf(Math.min(...gaps)));
  }

  function press(event) {
    const stride = Math.ceil(last / 20);
    const move = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -stride,
      PageDown: stride,
      Home: -last,
      End: last,
    }[event.key];
    if (move === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    show(at + move);
  }

  plot.tabIndex = 0;
  plot.setAttribute("role", "slider");
  plot.setAttribute("aria-label", "Time in the match");
  plot.setAttribute("aria-valuemax", last);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointermove", point);
  plot.addEventListener("keydown", press);
  cursor.hidden = false;
  show(last);
}

document.querySelectorAll(".chart.win").forEach(follow);
for (const hint of document.querySelectorAll(".hint")) hint.hidden = false;
