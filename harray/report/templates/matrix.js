// A click, a touch or the arrow keys choose a cell of a confusion matrix, which is then read out.
for (const matrix of document.querySelectorAll(".matrix")) {
  const rows = [...matrix.rows].slice(1), readout = matrix.closest("section").querySelector(".readout");
  const name = (place) => rows[place].dataset.name;
  let at = [0, 0];

  function choose(...wanted) {
    at = wanted.map((place) => Math.max(0, Math.min(rows.length - 1, place)));
    const [truth, taken] = at, cell = rows[truth].cells[taken + 1];
    matrix.querySelector(".chosen")?.classList.remove("chosen");
    cell.classList.add("chosen");
    cell.scrollIntoView({ block: "nearest", inline: "nearest" });
    const outcome = truth === taken ? "was right" : `was taken for ${name(taken)}`;
    readout.textContent = `${name(truth)} ${outcome}: ${cell.dataset.count ?? 0} of ${rows[truth].dataset.total}`;
  }

  matrix.onclick = ({ target }) => target.tagName === "TD" && choose(target.parentNode.rowIndex - 1, target.cellIndex - 1);
  matrix.onkeydown = (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    choose(at[0] + step[0], at[1] + step[1]);
  };
}
