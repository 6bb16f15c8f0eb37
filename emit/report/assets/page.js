
/** @typedef {{name: string, lines: Line[], isRate?: boolean}} Chart */

/** @type {(id: string, charts: Chart[] | null, x: Axis, y: Axis) => void} */
function offer(id, charts, x, y) {
  if (!charts) return;
  const select = /** @type {HTMLSelectElement} */ (find(`${id} select`));
  for (const chart of charts) addHTML(select, "option", chart.name);
  const draw = () => {
    const { lines, isRate } = charts[select.selectedIndex];
    drawChart(find(`${id} .plot`), lines, isRate ? { ...x, title: "time per message of one stream" } : x, y);
  };
  select.onchange = draw;
  find(id).hidden = false;
  draw();
}

/** @type {(data: PairData) => void} */
function drawTrends({ nights, metrics }) {
  find("#trends").hidden = nights.length < 2;
  const ticks = nights.map((_, i) => i).filter((i) => (nights.length - 1 - i) % Math.ceil(nights.length / 8) === 0);
  for (const m of metrics ?? []) {
    const isRate = m.name !== "latency";
    const lines = m.trends.map((l, i) => ({
      name: l.name, marks: true, colour: i ? colours[i] : colours[0], points: (l.points ?? []).map(([night, t]) => [night, isRate ? m.size / t : t]),
    }));
    drawChart(addHTML(find("#trends .two"), "div"), lines, { title: "night", format: (i) => nights[i].slice(5), scale: "linear", ticks },
      { title: `median ${m.name} at ${say.size(m.size)}`, format: isRate ? say.rate : say.time, scale: "linear", include: [0] }, 230);
  }
}

/** @type {(data: PairData) => Promise<void>} */
async function drawPairs(data) {
  const pairs = new Pairs(data, await unpack(data)), map = new HeatMap(pairs), views = viewsOf(pairs), metrics = data.metrics ?? [];
  const selects = ["#pair-a", "#pair-b"].map((id) => /** @type {HTMLSelectElement} */ (find(id)));
  for (const select of selects) {
    for (const host of data.hosts) addHTML(select, "option", host);
    select.onchange = () => map.choose(selects[0].selectedIndex, selects[1].selectedIndex);
  }
  const buttons = views.map((view) => addHTML(find("#views"), "button", view.name));
  buttons.forEach((button, i) => {
    button.onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", String(other === button));
      map.paint(views[i]);
    };
  });
  // Shows the pair among those of some hosts that lies furthest above its class, in the view in which it does.
  const showWorst = (/** @type {number[]} */ hosts) => {
    const named = new Set(hosts), [first, second] = [pairs.columns[data.first], pairs.columns[data.second]];
    let worst = { pair: 0, view: 0, ratio: 0 };
    metrics.forEach((m, view) => {
      for (let pair = 0; pair < pairs.count; pair++) {
        const ends = Number(named.has(first[pair])) + Number(named.has(second[pair]));
        if (ends < (hosts.length === 2 ? 2 : Math.min(hosts.length, 1))) continue;
        const ratio = pairs.value(m.now, pair) / pairs.usual(m.now, pair);
        if (ratio > worst.ratio) worst = { pair, view, ratio };
      }
    });
    buttons[worst.view]?.click();
    map.choose(first[worst.pair], second[worst.pair]);
  };
  document.querySelectorAll(".finding").forEach((button, i) => {
    button.addEventListener("click", () => showWorst(data.marked?.[i] ?? []));
  });
  showWorst(data.marked?.find((hosts) => hosts.length === 1) ?? data.marked?.[0] ?? []);
  drawTrends(data);
}

// Puts in place the cluster and labels that the address names, and returns their number.
function choosePart() {
  const page = find("main"), wanted = Number.parseInt(location.hash.slice(1), 10);
  const template = document.querySelector(`template[data-part="${wanted}"]`);
  if (template instanceof HTMLTemplateElement) {
    page.replaceChildren(template.content);
    page.dataset.part = String(wanted);
  }
  const part = Number(page.dataset.part);
  document.querySelectorAll("nav a")[part]?.setAttribute("aria-current", "page");
  addEventListener("hashchange", () => location.reload());
  return part;
}

async function main() {
  /** @type {{pairs?: PairData, distributions: Chart[] | null, plogp: Chart[] | null, bsp: Line[] | null}} */
  const data = JSON.parse(find("#data").textContent ?? "")[choosePart()];
  /** @type {Axis} */
  const time = { title: "time", format: say.time, scale: "log" };
  offer("#distributions", data.distributions, time, { title: "share that takes longer", format: say.share, scale: "log" });
  offer("#plogp", data.plogp, { title: "message size", format: say.size, scale: "size" }, time);
  if (data.bsp) drawChart(find("#bsp .plot"), data.bsp, { title: "bytes from each rank", format: say.size, scale: "size" }, { ...time, title: "time of a superstep" });
  if (data.pairs) await drawPairs(data.pairs);
  document.body.dataset.ready = String(Math.round(performance.now()));
}

main();
