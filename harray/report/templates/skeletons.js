// Plays each .player's movie. One with a slider waits for Play, and the others loop.
const COLOURS = ["#2578c8", "#e07b18", "#2f9e63", "#a04fc4", "#c8375a"];

function player(root) {
  const canvas = root.querySelector("canvas"), pen = canvas.getContext("2d");
  const movie = JSON.parse(canvas.dataset.movie), scrub = root.querySelector(".scrub");
  const segments = [...root.querySelectorAll(".segment")].map((each) => each.dataset);
  const last = scrub ? Number(scrub.max) : movie.frames.at(-1), first = scrub ? 0 : movie.frames[0];
  const scale = 0.86 * Math.min(canvas.width / movie.width, canvas.height / movie.height);
  const left = (canvas.width - scale * movie.width) / 2, top = (canvas.height - scale * movie.height) / 2;
  let frame = first, playing = !scrub && !matchMedia("(prefers-reduced-motion)").matches;

  function drawBody(row) {
    const points = movie.points[row], person = movie.people[row];
    const at = (joint) => [left + scale * points[2 * joint], top + scale * points[2 * joint + 1]];
    pen.strokeStyle = pen.fillStyle = COLOURS[person % COLOURS.length];
    pen.beginPath();
    for (const [inner, outer] of movie.bones) { pen.moveTo(...at(inner)); pen.lineTo(...at(outer)); }
    pen.stroke();
    if (!scrub) return;
    const doing = segments.find((s) => s.person == person && s.start <= frame && frame < s.end);
    const highest = Math.min(...points.filter((_, place) => place % 2));
    pen.fillText(doing ? doing.label : `person ${person}`, at(0)[0], top + scale * highest - 8);
  }

  function draw() {
    pen.clearRect(0, 0, canvas.width, canvas.height);
    Object.assign(pen, { lineWidth: 3, lineCap: "round", font: `${Math.max(16, (13 * canvas.width) / canvas.clientWidth)}px system-ui`, textAlign: "center" });
    const latest = movie.frames.findLastIndex((own) => own <= frame);
    const isInView = latest >= 0 && (!scrub || frame - movie.frames[latest] < movie.every + 3);
    for (let row = latest; isInView && movie.frames[row] === movie.frames[latest]; row--) drawBody(row);
    root.querySelector(".play").textContent = playing ? "Pause" : "Play";
    if (!scrub) return;
    scrub.value = Math.floor(frame);
    root.querySelector(".now").textContent = `frame ${Math.floor(frame)}`;
    for (const cursor of root.querySelectorAll(".cursor")) cursor.style.left = `${(100 * frame) / (last + 1)}%`;
  }

  function go(to, plays) { frame = to; playing = plays; draw(); }
  setInterval(() => {
    if (playing) go(frame >= last ? first : Math.min(last, frame + (root.dataset.rate ?? 30) / 25), true);
  }, 40);
  canvas.onclick = root.querySelector(".play").onclick = () => go(frame, !playing);
  if (scrub) scrub.oninput = () => go(Number(scrub.value), false);
  for (const button of root.querySelectorAll("[data-start]")) button.onclick = () => go(Number(button.dataset.start), true);
  draw();
}

document.querySelectorAll(".player").forEach(player);
