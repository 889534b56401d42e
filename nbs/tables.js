// A table that is too wide for the page says that it scrolls. Scrolling would cut a formula in two,
// so a table with formulas is stacked instead, with each cell under the name of its column.
(() => {
  const spills = frame => frame.scrollWidth > frame.clientWidth + 1;

  function fit(frame) {
    frame.classList.remove("stacked", "scrolls");
    if (!spills(frame)) return;
    if (frame.querySelector(".math")) {
      nameCells(frame);
      frame.classList.add("stacked");
    } else {
      frame.classList.add("scrolls");
      frame.tabIndex = 0; // so that the keyboard can scroll it
    }
  }

  function nameCells(frame) {
    const heads = [...frame.querySelectorAll("thead th")];
    for (const cell of frame.querySelectorAll("td:not(:has(.column-name))")) {
      const head = heads[cell.cellIndex];
      if (head?.textContent.trim() && cell.textContent.trim()) {
        cell.insertAdjacentHTML("afterbegin", `<span class="column-name">${head.innerHTML}</span>`);
      }
    }
  }

  const fitAll = () => document.querySelectorAll(".table-frame").forEach(fit);
  let width = innerWidth;
  addEventListener("load", () => document.fonts.ready.then(fitAll));
  addEventListener("toggle", event => event.target.querySelectorAll(".table-frame").forEach(fit), true);
  addEventListener("resize", () => {
    // A phone's height changes as it scrolls, and fitting again would make the page jump.
    if (innerWidth !== width) fitAll();
    width = innerWidth;
  });
})();
