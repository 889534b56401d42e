// The interactive figure in the chapter on φ. Everything is worked out from the factory's two
// Gaussians and the flips, without the formulas for immunity that the figure is there to show.
(() => {
  const PRIOR = 0.4;
  const CENTRE = { good: 1.5, weak: 0.5 }; // of the faulty parts' scores; the sound ones mirror it
  const BLUE = "#0072b2", ORANGE = "#d55e00";
  const BOX = { left: 50, top: 24, size: 200 }; // the plotting area of a panel, in SVG units
  const STEP = 0.01;
  const CUTS = Array.from({ length: 1601 }, (_, k) => 8 - k * STEP);

  /** For each cut, the share of a unit Gaussian that lies above it. */
  function above(centre) {
    const density = z => Math.exp(-z * z / 2) / Math.sqrt(2 * Math.PI);
    let total = 0;
    return CUTS.map(cut => (total += STEP * density(cut + STEP / 2 - centre)));
  }

  /** The ROC curve of a score, against labels that were flipped at these rates. */
  function roc(centre, rhoPos, rhoNeg) {
    const faulty = above(centre), sound = above(-centre);
    const mix = (k, p, q) => (p * faulty[k] + q * sound[k]) / (p + q);
    return CUTS.map((_, k) => [
      mix(k, PRIOR * rhoPos, (1 - PRIOR) * (1 - rhoNeg)),
      mix(k, PRIOR * (1 - rhoPos), (1 - PRIOR) * rhoNeg),
    ]);
  }

  const area = curve =>
    curve.slice(1).reduce((sum, [x, y], k) => sum + (x - curve[k][0]) * (y + curve[k][1]) / 2, 0);
  const balancedErrors = curve =>
    curve.map(([fpr, tpr], k) => [CUTS[k], (fpr + 1 - tpr) / 2]).filter(([x]) => Math.abs(x) <= 3);
  const lowest = points => points.reduce((best, point) => (point[1] < best[1] ? point : best));

  /** A polyline in the units of the data. One of zero length is a dot. */
  function line(name, points, colour, { dashed = false, width = 2 } = {}) {
    return `<polyline data-name="${name}" points="${points.join(" ")}" fill="none"
      stroke="${colour}" stroke-width="${width}" stroke-linecap="round"
      stroke-dasharray="${dashed ? "3 5" : "none"}" vector-effect="non-scaling-stroke"/>`;
  }
  const dot = (name, [x, y], colour) => line(name, [[x, y], [x + 1e-4, y]], colour, { width: 10 });

  /** A key with its top left corner at a point of the panel, in SVG units. */
  function key([x, y], entries) {
    const rows = entries.map(([words, colour, dashed], k) =>
      `${line("key", [[x, y + 14 * k], [x + 16, y + 14 * k]], colour, { dashed })}
      <text x="${x + 21}" y="${y + 14 * k + 4}">${words}</text>`);
    return `<g class="key">${rows.join("")}</g>`;
  }

  function panel(title, [xName, x0, x1], [yName, y1], legend, lines) {
    const { left, top, size } = BOX, bottom = top + size, middle = left + size / 2;
    const text = (x, y, words, anchor = "middle") =>
      `<text x="${x}" y="${y}" text-anchor="${anchor}">${words}</text>`;
    const ticks = [0, 0.5, 1].map(k =>
      text(left + k * size, bottom + 15, x0 + k * (x1 - x0)) +
      text(left - 5, bottom - k * size + 4, k * y1, "end"));
    const toData = `translate(${left} ${bottom}) scale(${size / (x1 - x0)} ${-size / y1})`;
    return `<svg viewBox="0 0 262 262" role="img" aria-label="${title}">
      <path d="M${left} ${top}V${bottom}h${size}" fill="none" stroke="#555"/>
      <g font-weight="bold">${text(middle, 13, title)}</g>
      ${ticks.join("")} ${text(middle, bottom + 32, xName)}
      <g transform="rotate(-90)">${text(-top - size / 2, 11, yName)}</g>
      <g transform="${toData} translate(${-x0} 0)">${lines.join("")}</g>${legend}</svg>`;
  }

  function draw(figure) {
    const [rhoPos, rhoNeg] = [...figure.querySelectorAll("input")].map(each => each.valueAsNumber);
    const phi = t => (1 - rhoPos) * t + rhoNeg * (1 - t);
    const [clean, noisy] = [[0, 0], [rhoPos, rhoNeg]].map(rates => {
      const good = roc(CENTRE.good, ...rates), weak = roc(CENTRE.weak, ...rates);
      return { good, weak, errors: balancedErrors(good) };
    });
    const both = make => [...make(clean, "true", BLUE), ...make(noisy, "noisy", ORANGE)];
    const labels = [["true labels", BLUE], ["noisy labels", ORANGE]];

    figure.querySelector(".panels").innerHTML = [
      panel("The link φ", ["true probability", 0, 1], ["chance of a positive label", 1], key([58, 34], labels), [
        line("identity", [[0, 0], [1, 1]], BLUE),
        line("phi", [0, 0.25, 0.5, 0.75, 1].map(t => [t, phi(t)]), ORANGE),
        line("guide", [[0.5, 0], [0.5, phi(0.5)], [0, phi(0.5)]], "black", { dashed: true, width: 1 }),
        dot("threshold", [0.5, phi(0.5)], ORANGE),
      ]),
      panel("ROC curves", ["false positive rate", 0, 1], ["true positive rate", 1],
        key([152, 184], [...labels, ["weaker score", "#555", true]]),
        both((each, name, colour) => [
          line(`${name} roc`, each.good, colour),
          line(`${name} weak roc`, each.weak, colour, { dashed: true }),
        ])),
      panel("Balanced error", ["threshold on the measurement", -3, 3], ["balanced error", 0.5],
        key([56, 200], labels),
        both((each, name, colour) => [
          line(`${name} errors`, each.errors, colour),
          dot(`${name} best`, lowest(each.errors), colour),
        ])),
    ].join("");

    const shown = value => (Math.abs(value) < STEP / 2 ? 0 : value).toFixed(2);
    const said = (each, name) => `On the ${name} labels, the good score has an AUC of
      ${shown(area(each.good))} and the weak one ${shown(area(each.weak))}, and the balanced error
      is least at a measurement of ${shown(lowest(each.errors)[0])}.`;
    figure.querySelectorAll("output").forEach((each, k) => (each.value = shown([rhoPos, rhoNeg][k])));
    figure.querySelector("figcaption").textContent = `The corrected threshold is
      φ(1/2) = ${shown(phi(0.5))}. ${said(clean, "true")} ${said(noisy, "noisy")}`;
  }

  // After Back, a browser would restore the sliders without telling us, so we turn that off.
  const slider = (name, words, value) => `<div><label for="${name}">${words}</label> =
    <output for="${name}"></output><input type="range" id="${name}" name="${name}"
    min="0" max="0.45" step="0.01" value="${value}" autocomplete="off"></div>`;
  const figure = document.createElement("figure");
  figure.innerHTML = `<div class="sliders">${slider("rho_pos", "Faults missed, ρ₊", 0.3)}
    ${slider("rho_neg", "Sound parts rejected, ρ₋", 0.1)}</div>
    <div class="panels"></div><figcaption aria-live="polite"></figcaption>`;
  figure.addEventListener("input", () => draw(figure));
  document.getElementById("phi-explorer").replaceChildren(figure);
  draw(figure);
})();
