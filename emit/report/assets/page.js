
/**
 * @typedef {{name: string, lines: Line[], isRate?: boolean}} Chart
 * @typedef {{pairs?: PairData, distributions: Chart[] | null, plogp: Chart[] | null, bsp: Line[] | null}} PartData
 */

/** Draws the chart that the address names, of some that a section offers.
 * @type {(id: string, charts: Chart[] | null, draw: (parent: Element, chart: Chart) => void) => void} */
function offer(id, charts, draw) {
  if (!charts?.length) return;
  const select = /** @type {HTMLSelectElement} */ (find(`#${id} select`));
  if (select.length === 0) for (const chart of charts) addHTML(select, "option", chart.name);
  select.selectedIndex = Math.max(address.place(id, charts.length), 0);
  select.onchange = () => address.change({ [id]: select.selectedIndex });
  select.hidden = find(`#${id}`).hidden = false;
  queueMicrotask(() => draw(find(`#${id} .plot`), charts[select.selectedIndex])); // once its neighbours have their widths
}

/** @type {(data: PairData) => void} */
function drawTrends({ nights, trends }) {
  find("#trends").hidden = nights.length < 2;
  find("#trends .two").replaceChildren();
  const parents = trends.map(() => addHTML(find("#trends .two"), "div"));
  /** @type {Axis} */
  const byNight = { title: "night", format: (i) => nights[i].slice(5), scale: "linear", ticks: [...nights.keys()] };
  for (const [i, { kind, size, lines }] of trends.entries()) {
    const isRate = kind !== "latency";
    const shown = lines.map((l) => ({ ...l, marks: true, points: (l.points ?? []).map(([night, t]) => [night, isRate ? size / t : t]) }));
    drawChart(parents[i], shown, byNight,
      { title: `median ${kind} at ${say.size(size)}`, format: isRate ? say.rate : say.time, scale: "linear", include: [0] }, { height: 250 });
  }
}

/** @type {(part: PartData, comparisons: (Chart[] | null)[]) => void} */
function drawCharts(part, comparisons) {
  /** @type {Axis} */
  const time = { title: "time", format: say.time, scale: "log" };
  offer("distributions", part.distributions, (parent, { lines, isRate }) => drawChart(parent, lines,
    isRate ? { ...time, title: "time per message of one stream" } : time, { title: "share that takes longer", format: say.share, scale: "log" }));
  offer("plogp", part.plogp, (parent, { lines }) => drawChart(parent, lines, bySize, time));
  if (part.bsp) drawChart(find("#bsp .plot"), part.bsp, { ...bySize, title: "bytes from each rank" }, { ...time, title: "time of a superstep" });
  if (part.pairs) drawTrends(part.pairs);
  for (const [i, charts] of comparisons.entries()) {
    offer(`comparison-${i}`, charts, (parent, { lines: [ratio, low, high] }) => drawChart(parent, [
      { ...low, upTo: high.points ?? [], colour: colour(0) },
      { name: "", points: (ratio.points ?? []).map(([size]) => [size, 1]), colour: "var(--edge)", dash: "5 4" },
      { ...ratio, marks: true, colour: colour(0) },
    ], bySize, { title: "ratio of the times", format: say.times, scale: "linear", include: [0.9, 1.1] }, { height: 240 }));
  }
}

/** Marks the finding that the address names and, if it is of an uplink, that uplink's rows. */
function markFinding() {
  const links = [...document.querySelectorAll(".finding")];
  const current = links[address.place("finding", links.length)];
  for (const link of links) link.removeAttribute("aria-current");
  current?.setAttribute("aria-current", "true");
  const name = current?.getAttribute("data-switch");
  for (const row of document.querySelectorAll(".load tbody tr")) {
    row.classList.toggle("blamed", [`out of ${name}`, `into ${name}`].includes(row.firstElementChild?.textContent ?? ""));
  }
}

function scrollToEvidence() {
  const isBeside = find("#pair")?.offsetTop === find("#explorer")?.offsetTop;
  const evidence = find("tr.blamed")?.closest("section") ?? find(isBeside ? "#explorer" : "#pair");
  evidence?.scrollIntoView({ block: "start" });
}

function offerToCopy() {
  find("#copy")?.addEventListener("click", () => {
    getSelection()?.selectAllChildren(find("#drain"));
    // Unlike the clipboard API, this also works on a page that plain HTTP serves, as a cluster's head node often does.
    find("#copy").textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  });
}

/** Returns the part that the address names. A bare number is one too. @type {(count: number, first: number) => number} */
function wantedPart(count, first) {
  const bare = /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : address.place("part", count);
  return bare >= 0 && bare < count ? bare : first;
}

/** Puts a cluster and its labels in place. @type {(part: number) => void} */
function showPart(part) {
  for (const id of ["part", "provenance"]) {
    const template = document.querySelector(`template#${id}-${part}`);
    if (template instanceof HTMLTemplateElement) find(`#${id}`).replaceChildren(template.content);
  }
  find("main").dataset.part = String(part);
  document.querySelectorAll("nav a")[part]?.setAttribute("aria-current", "page");
  for (const [i, link] of document.querySelectorAll(".finding").entries()) {
    link.setAttribute("href", `#part=${part}&finding=${i}`);
    link.addEventListener("click", () => setTimeout(() => {
      markFinding();
      scrollToEvidence();
    }));
  }
}

async function main() {
  /** @type {{parts: PartData[], comparisons: (Chart[] | null)[]}} */
  const { parts, comparisons } = JSON.parse(find("#data").textContent ?? "");
  const first = Number(find("main").dataset.part);
  const shown = wantedPart(parts.length, first);
  showPart(shown);
  offerToCopy();
  const { pairs } = parts[shown];
  const explorer = pairs && new Explorer(new Pairs(pairs, await unpack(pairs.packed)));
  const draw = () => {
    markFinding();
    explorer?.draw();
    drawCharts(parts[shown], comparisons);
    document.body.dataset.drawn = location.hash;
  };
  draw();
  if (address.get("finding") !== null) scrollToEvidence();
  addEventListener("hashchange", () => (wantedPart(parts.length, first) === shown ? draw() : location.reload()));
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) draw();
    width = innerWidth;
  });
  queueMicrotask(() => {
    document.body.dataset.ready = String(Math.round(performance.now()));
  });
}

main();
