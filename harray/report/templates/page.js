// A table that is wider than the page says so, and the arrow keys scroll it.
for (const box of document.querySelectorAll(".wide")) {
  const cue = Object.assign(document.createElement("p"), { className: "note cue" });
  cue.textContent = "Scroll sideways for more columns \u2192";
  box.before(cue);
  const update = () => {
    cue.hidden = box.scrollWidth <= box.clientWidth + 1;
    box.tabIndex = cue.hidden ? -1 : 0;
  };
  update();
  new ResizeObserver(update).observe(box);
}
