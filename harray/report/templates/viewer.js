const byId = (id) => document.getElementById(id);
const SIDES = ["left", "right"], CYCLES_A_SECOND = 10;

function unpack({ scale, int16 }) {
  const bytes = Uint8Array.from(atob(int16), (letter) => letter.charCodeAt(0));
  return Float32Array.from(new Int16Array(bytes.buffer), (n) => (n === -32768 ? NaN : n / scale));
}
const clips = JSON.parse(byId("clips").textContent).map(({ arrays, ...clip }) => {
  for (const [name, packed] of Object.entries(arrays)) clip[name] = unpack(packed);
  return clip;
});

// The page sets `onShow`, and `addressOf`, which gives the part of the address after the #.
const viewer = { clip: clips[0], row: 0, timer: null, onShow() {}, addressOf: null };
const lastRow = () => viewer.clip.cycles.length - 1;

function rowOf(cycle) {
  const found = viewer.clip.cycles.findIndex((each) => each >= cycle);
  return found < 0 ? lastRow() : found;
}

function show(wanted) {
  const { clip } = viewer, row = (viewer.row = Math.max(0, Math.min(lastRow(), Math.round(wanted))));
  const cycle = clip.cycles[row], mode = clip.modes.findLast(([first]) => first <= row)[1];
  const scored = (side) => clip.goals.filter((goal) => goal.side === side && goal.cycle <= cycle).length;
  Object.assign(byId("scrub"), { max: lastRow(), value: row });
  byId("cycle").textContent = `cycle ${cycle}`;
  byId("mode").textContent = mode.replace(/_l$/, " left").replace(/_r$/, " right").replaceAll("_", " ");
  byId("score").textContent = SIDES.map(scored).join(" : ");
  SIDES.forEach((side, team) => {
    const chance = (100 * clip.probabilities[2 * row + team]).toFixed(1);
    byId(`${side}-team`).textContent = clip.teams[team];
    byId(`${side}-rating`).textContent = `goal chance ${chance}%\nSituationScore ${clip.scores[2 * row + team].toFixed(1)}`;
  });
  drawPitch(byId("pitch"), clip, row);
  viewer.onShow();
}

// Browsers refuse an address that changes many times a second.
let addressTimer = null;
function rememberSoon() {
  addressTimer ??= setTimeout(() => {
    addressTimer = null;
    history.replaceState(null, "", `#${viewer.addressOf()}`);
  }, viewer.timer ? 500 : 100);
}

function go(row) {
  show(row);
  rememberSoon();
}

function setPlaying(playing) {
  clearInterval(viewer.timer);
  viewer.timer = null;
  byId("play").textContent = playing ? "Pause" : "Play";
  if (!playing) return;
  if (viewer.row === lastRow()) go(0);
  const speed = Number(byId("speed").value);
  viewer.timer = setInterval(() => {
    go(viewer.row + Math.max(1, speed));
    if (viewer.row === lastRow()) setPlaying(false);
  }, 1000 / CYCLES_A_SECOND / Math.min(1, speed));
}

function step(rows) {
  setPlaying(false);
  go(viewer.row + rows);
}

function changeSpeed(by) {
  const speeds = byId("speed");
  speeds.selectedIndex = Math.max(0, Math.min(speeds.length - 1, speeds.selectedIndex + by));
  speeds.onchange();
}

function followLink(by) {
  const links = [...document.querySelectorAll(".moments a")], current = links.findIndex((link) => link.ariaCurrent);
  links.at(current < 0 ? Math.min(by, 0) : (current + by) % links.length)?.click();
}

// `open` shows what an address names. A link in the list also plays it.
function followAddress(open) {
  const opened = () => open(location.hash.match(/\d+/g)?.map(Number) ?? []);
  addEventListener("hashchange", () => { setPlaying(false); opened(); });
  for (const link of document.querySelectorAll(".moments a")) {
    link.onclick = (event) => {
      event.preventDefault();
      document.querySelector(".moments [aria-current]")?.removeAttribute("aria-current");
      link.ariaCurrent = "true";
      history.replaceState(null, "", link.hash);
      opened();
      byId("viewer").scrollIntoView({ block: "nearest" });
      setPlaying(true);
    };
  }
  opened();
}

byId("play").onclick = () => setPlaying(viewer.timer === null);
byId("back").onclick = () => step(-1);
byId("forward").onclick = () => step(1);
byId("scrub").oninput = (event) => go(Number(event.target.value));
byId("speed").onchange = () => setPlaying(viewer.timer !== null);
new ResizeObserver(() => drawPitch(byId("pitch"), viewer.clip, viewer.row)).observe(byId("viewer"));
addEventListener("keydown", (event) => {
  const rows = event.shiftKey ? 10 : 1, target = event.target;
  const action = {
    " ": byId("play").onclick, arrowleft: () => step(-rows), arrowright: () => step(rows),
    "-": () => changeSpeed(-1), "+": () => changeSpeed(1), "=": () => changeSpeed(1),
    n: () => followLink(1), p: () => followLink(-1),
  }[event.key.toLowerCase()];
  const isTaken = event.key === " " ? target.matches?.("button, select") : event.key.startsWith("Arrow") && target.matches?.(".wide");
  if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
