"use strict";
const TEAM_COLOURS = ["#f9a94e", "#74b9fa"];
const OBJECTS = 23, FULL_STAMINA = 8000;

// Draws one row of a clip. Sizes are in metres, but never too small to read.
function drawPitch(canvas, { positions, predicted, body_angles: angles, stamina }, row) {
  const pen = canvas.getContext("2d"), pixels = canvas.clientWidth / 114, scale = pixels * devicePixelRatio;
  [canvas.width, canvas.height] = [114 * scale, 74 * scale];
  pen.setTransform(scale, 0, 0, scale, 57 * scale, 37 * scale);
  const line = (...points) => { pen.beginPath(); points.forEach((point) => pen.lineTo(...point)); pen.stroke(); };
  const arc = (x, y, radius, share = 1) => { pen.beginPath(); pen.arc(x, y, radius, -Math.PI / 2, (2 * share - 0.5) * Math.PI); };
  const place = (values, item) => [values[2 * (row * OBJECTS + item)], values[2 * (row * OBJECTS + item) + 1]];
  const colour = (item) => (item ? TEAM_COLOURS[Number(item > 11)] : "#fff");
  const radius = Math.max(1.15, 7.5 / pixels), thin = 1 / pixels;
  const players = Array.from({ length: OBJECTS - 1 }, (_, index) => index + 1);

  pen.fillStyle = "#2a6340";
  pen.fillRect(-60, -40, 120, 80);
  Object.assign(pen, { strokeStyle: "#ffffff88", lineWidth: thin });
  pen.strokeRect(-52.5, -34, 105, 68);
  line([0, -34], [0, 34]);
  arc(0, 0, 9.15);
  pen.stroke();
  for (const end of [-1, 1]) {
    for (const [depth, width] of [[16.5, 40.32], [5.5, 18.32], [-2.44, 14.02]]) {
      pen.strokeRect(52.5 * end, -width / 2, -depth * end, width);
    }
  }
  for (const item of [0, ...players]) {
    pen.strokeStyle = colour(item);
    arc(...place(predicted, item), 0.4 * radius);
    pen.stroke();
  }
  for (const item of players) {
    const [x, y] = place(positions, item), at = row * (OBJECTS - 1) + item - 1;
    const angle = (angles[at] * Math.PI) / 180;
    Object.assign(pen, { strokeStyle: colour(item), fillStyle: colour(item), lineWidth: 2.5 * thin });
    line([x, y], [x + 1.9 * radius * Math.cos(angle), y + 1.9 * radius * Math.sin(angle)]);
    arc(x, y, radius);
    pen.fill();
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 1.5 * thin });
    arc(x, y, radius + thin, stamina[at] / FULL_STAMINA);
    pen.stroke();
  }
  Object.assign(pen, { strokeStyle: "#101828", fillStyle: "#fff", lineWidth: thin });
  arc(...place(positions, 0), 0.5 * radius);
  pen.fill();
  pen.stroke();

  // The numbers come last, so that the ball hides none.
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 57 * scale, 37 * scale);
  const font = `bold ${Math.round(1.45 * radius * pixels)}px sans-serif`;
  Object.assign(pen, { font, fillStyle: "#101828", textAlign: "center", textBaseline: "middle" });
  for (const item of players) {
    const [x, y] = place(positions, item);
    pen.fillText(((item - 1) % 11) + 1, x * pixels, y * pixels + 1);
  }
}
