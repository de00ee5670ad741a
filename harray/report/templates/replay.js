"use strict";
const byId = (id) => document.getElementById(id);
const match = JSON.parse(byId("match").textContent);
const SIDES = ["left", "right"];
const COLOURS = ["#f59a36", "#3d93e6"];
const OBJECTS = 23;
const CYCLES_A_SECOND = 10;
const ZOOM_ROWS = 300;

function unpack({ scale, int16 }) {
  const bytes = Uint8Array.from(atob(int16), (letter) => letter.charCodeAt(0));
  return Float32Array.from(new Int16Array(bytes.buffer), (n) => (n === -32768 ? NaN : n / scale));
}
const [positions, predicted, scores, probabilities] = [
  match.positions, match.predicted, match.scores, match.probabilities,
].map(unpack);
const lastRow = match.cycles.length - 1;
const rowOf = (cycle) => {
  const found = match.cycles.findIndex((each) => each >= cycle);
  return found < 0 ? lastRow : found;
};
const goals = match.goals.map((goal) => ({ row: rowOf(goal.cycle), team: SIDES.indexOf(goal.side) }));
let row = 0;
let timer = null;

function stroke(pen, ...points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
}

function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawPitch() {
  const pen = byId("pitch").getContext("2d");
  pen.setTransform(16, 0, 0, 16, 920, 600);
  pen.fillStyle = "#2f6b45";
  pen.fillRect(-60, -40, 120, 80);
  pen.strokeStyle = "#ffffff99";
  pen.lineWidth = 0.15;
  pen.strokeRect(-52.5, -34, 105, 68);
  stroke(pen, [0, -34], [0, 34]);
  circle(pen, 0, 0, 9.15);
  pen.stroke();
  for (const end of [-1, 1]) {
    for (const [depth, width] of [[16.5, 40.32], [5.5, 18.32], [-2.44, 14.02]]) {
      pen.strokeRect(52.5 * end, -width / 2, -depth * end, width);
    }
  }
  pen.font = "bold 1.15px sans-serif";
  pen.textAlign = "center";
  for (let item = OBJECTS - 1; item >= 0; item--) {
    const at = 2 * (row * OBJECTS + item);
    const [x, y, nextX, nextY] = [positions[at], positions[at + 1], predicted[at], predicted[at + 1]];
    const radius = item ? 0.95 : 0.55;
    pen.fillStyle = pen.strokeStyle = item ? COLOURS[Number(item > 11)] : "#fff";
    if (!Number.isNaN(nextX)) {
      stroke(pen, [x, y], [nextX, nextY]);
      circle(pen, nextX, nextY, 0.55 * radius);
      pen.stroke();
    }
    circle(pen, x, y, radius);
    pen.fill();
    pen.fillStyle = "#101828";
    if (item) pen.fillText(((item - 1) % 11) + 1, x, y + 0.4);
  }
}

function zoomed() {
  const first = Math.max(0, Math.min(row - ZOOM_ROWS / 2, lastRow - ZOOM_ROWS));
  return [first, Math.min(lastRow, first + ZOOM_ROWS)];
}
const panels = () => [
  { title: "Goal probability, whole match", values: probabilities, top: 1, range: [0, lastRow], box: [0, 36, 1840, 190] },
  { title: "Goal probability, nearby cycles", values: probabilities, top: 1, range: zoomed(), box: [0, 300, 900, 210] },
  { title: "SituationScore, nearby cycles", values: scores, top: 50, range: zoomed(), box: [940, 300, 900, 210] },
];

function drawPanel(pen, { title, values, top, range: [first, last], box: [left, upper, width, height] }) {
  const x = (at) => left + (width * (at - first)) / Math.max(last - first, 1);
  const point = (at, team) => [x(at), upper + height * (1 - values[2 * at + team] / top)];
  pen.fillStyle = "#f5f8fc";
  pen.fillRect(left, upper, width, height);
  pen.fillStyle = "#475467";
  pen.font = "24px system-ui, sans-serif";
  pen.fillText(`${title} (0 to ${top})`, left, upper - 10);
  pen.lineWidth = 3;
  for (const team of [0, 1]) {
    pen.strokeStyle = COLOURS[team];
    for (let at = first; at < last; at++) {
      pen.globalAlpha = values === scores ? Math.min(1, 0.1 + 5 * probabilities[2 * at + team]) : 1;
      stroke(pen, point(at, team), point(at + 1, team));
    }
  }
  pen.globalAlpha = 1;
  pen.setLineDash([8, 6]);
  for (const goal of goals.filter((each) => each.row >= first && each.row <= last)) {
    pen.strokeStyle = pen.fillStyle = COLOURS[goal.team];
    stroke(pen, [x(goal.row), upper], [x(goal.row), upper + height]);
    circle(pen, x(goal.row), upper, 7);
    pen.fill();
  }
  pen.setLineDash([]);
  pen.strokeStyle = "#101828";
  stroke(pen, [x(row), upper], [x(row), upper + height]);
}

function show(wanted) {
  row = Math.max(0, Math.min(lastRow, Math.round(wanted)));
  byId("scrub").value = row;
  byId("cycle").textContent = `cycle ${match.cycles[row]}`;
  const scored = (team) => goals.filter((goal) => goal.team === team && goal.row <= row).length;
  byId("score").textContent = `${scored(0)} : ${scored(1)}`;
  SIDES.forEach((side, team) => {
    const chance = (100 * probabilities[2 * row + team]).toFixed(1);
    const score = scores[2 * row + team].toFixed(1);
    byId(`${side}-rating`).textContent = `goal probability ${chance}%, SituationScore ${score}`;
  });
  drawPitch();
  const pen = byId("curves").getContext("2d");
  pen.clearRect(0, 0, 1840, 520);
  for (const panel of panels()) drawPanel(pen, panel);
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = playing ? "Pause" : "Play";
  if (!playing) return;
  if (row === lastRow) show(0);
  timer = setInterval(() => {
    show(row + Number(byId("speed").value));
    if (row === lastRow) setPlaying(false);
  }, 1000 / CYCLES_A_SECOND);
}

byId("play").onclick = () => setPlaying(timer === null);
byId("scrub").oninput = (event) => show(Number(event.target.value));
byId("next-goal").disabled = !goals.length;
byId("next-goal").onclick = () => show((goals.find((goal) => goal.row - 50 > row) ?? goals[0]).row - 50);
byId("curves").onclick = (event) => {
  const scale = event.target.width / event.target.clientWidth;
  const [x, y] = [event.offsetX * scale, event.offsetY * scale];
  for (const { range: [first, last], box: [left, upper, width, height] } of panels()) {
    const inside = x >= left && x <= left + width && y >= upper && y <= upper + height;
    if (inside) show(first + ((last - first) * (x - left)) / width);
  }
};
show(rowOf(Number(location.hash.slice(1)) || 0)); // a link may end in #CYCLE
