const NEARBY_ROWS = 300, LEAST_LIKELY = 0.02, match = clips[0];

function nearby() {
  const first = Math.max(0, Math.min(viewer.row - NEARBY_ROWS / 2, lastRow() - NEARBY_ROWS));
  return [first, Math.min(lastRow(), first + NEARBY_ROWS)];
}

function curves(id, values, top, range, isDrawn = () => true) {
  const svg = byId(id).querySelector("svg"), ticks = byId(id).querySelector(".across");
  const path = (parent, style) => {
    const made = parent.appendChild(document.createElementNS(svg.namespaceURI, "path"));
    made.setAttribute("class", style);
    return made;
  };
  const teams = [...svg.querySelectorAll(".series")].map((group) => [path(group, ""), path(group, "goals")]);
  const cursor = path(svg, "cursor");
  let drawn = [];
  const x = (row) => ((100 * (row - drawn[0])) / Math.max(drawn[1] - drawn[0], 1)).toFixed(2);
  svg.onclick = (event) => {
    const box = svg.getBoundingClientRect();
    go(drawn[0] + ((drawn[1] - drawn[0]) * (event.clientX - box.left)) / box.width);
  };

  function redraw() {
    const [first, last] = drawn, rows = Array.from({ length: last - first + 1 }, (_, index) => first + index);
    teams.forEach(([curve, goals], team) => {
      const point = (row) => `${row > first && isDrawn(row - 1, team) ? "L" : "M"}${x(row)} ${(100 - (100 * values[2 * row + team]) / top).toFixed(1)}`;
      curve.setAttribute("d", rows.filter((row) => isDrawn(row, team)).map(point).join(""));
      const scored = match.goals.filter((goal) => goal.side === SIDES[team]).map((goal) => rowOf(goal.cycle));
      goals.setAttribute("d", scored.filter((row) => row >= first && row <= last).map((row) => `M${x(row)} 0V100`).join(""));
    });
    const every = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000].find((size) => last - first <= 6 * size) ?? 50000;
    const isTick = (row) => row > first && Math.floor(match.cycles[row] / every) > Math.floor(match.cycles[row - 1] / every);
    ticks.replaceChildren(...rows.filter(isTick).map((row) => {
      const textContent = every * Math.floor(match.cycles[row] / every);
      return Object.assign(document.createElement("span"), { textContent, style: `left:${x(row)}%` });
    }));
  }

  return () => {
    if (String(drawn) !== String(range())) { drawn = range(); redraw(); }
    cursor.setAttribute("d", `M${x(viewer.row)} 0V100`);
  };
}

const charts = [
  curves("whole", match.probabilities, 1, () => [0, lastRow()]),
  curves("near", match.probabilities, 1, nearby),
  curves("soon", match.scores, 50, nearby, (row, team) => match.probabilities[2 * row + team] >= LEAST_LIKELY),
];
viewer.onShow = () => charts.forEach((update) => update());
viewer.addressOf = () => match.cycles[viewer.row];
followAddress(([cycle]) => show(rowOf(cycle ?? 0)));
