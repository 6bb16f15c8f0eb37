
/**
 * A line with `upTo` is the band between the two.
 * @typedef {{name: string, points: number[][] | null, upTo?: number[][], marks?: boolean, bare?: boolean, colour?: string, dash?: string, faint?: boolean}} Line
 * @typedef {{title: string, format: (v: number) => string, scale: "log" | "size" | "linear", ticks?: number[], include?: number[]}} Axis
 * @typedef {{height?: number, shaded?: number[], rules?: number[]}} Extras
 * @typedef {{at: (v: number) => number, ticks: number[]}} Placing
 */

/** @type {(i: number) => string} */
const colour = (i) => `var(--c${i % 8})`;

/** @type {Axis} */
const bySize = { title: "message size", format: say.size, scale: "size" };

/** @type {(axis: Axis, lo: number, hi: number) => number[]} */
function ticksOf(axis, lo, hi) {
  const ticks = [];
  if (axis.scale === "size") {
    for (let v = 1; v <= hi; v *= hi / lo > 4096 ? 16 : hi / lo > 64 ? 4 : 2) ticks.push(v);
  } else if (axis.scale === "log" && hi / lo > 8) {
    const stride = 10 ** Math.ceil(Math.log10(hi / lo) / 8);
    for (let v = 10 ** Math.floor(Math.log10(lo)); v <= hi; v *= stride) ticks.push(...(hi / lo > 300 ? [v] : [v, 2 * v, 5 * v]));
  } else {
    const power = 10 ** Math.floor(Math.log10((hi - lo) / 5));
    const step = power * ([1, 2, 5].find((k) => (hi - lo) / (k * power) <= 6) ?? 10);
    for (let i = Math.ceil(lo / step); i * step <= hi; i++) ticks.push(i * step);
  }
  return ticks.filter((v) => v >= lo && v <= hi);
}

/** @type {(axis: Axis, values: number[], from: number, to: number) => Placing} */
function place(axis, values, from, to) {
  // An empty message is drawn where half a byte would be.
  const bend = (/** @type {number} */ v) => (axis.scale === "linear" ? v : Math.log(axis.scale === "size" ? Math.max(v, 0.5) : v));
  const bent = values.concat(axis.include ?? []).map(bend);
  let lo = Math.min(...bent), hi = Math.max(...bent);
  const margin = (hi - lo) * 0.04 || 0.1 * (axis.scale === "linear" ? Math.abs(hi) || 1 : 1);
  lo -= axis.scale === "linear" && lo === 0 && !axis.ticks ? 0 : margin;
  hi += margin;
  const ticks = axis.ticks ?? (axis.scale === "linear" ? ticksOf(axis, lo, hi) : ticksOf(axis, Math.exp(lo), Math.exp(hi)));
  return { at: (v) => from + ((bend(v) - lo) / (hi - lo)) * (to - from), ticks };
}

/** Draws at the parent's own width, so that text keeps its size on any screen.
 * @type {(parent: Element, lines: Line[], x: Axis, y: Axis, extras?: Extras) => void} */
function drawChart(parent, lines, x, y, { height = 280, shaded, rules = [] } = {}) {
  parent.replaceChildren();
  const all = lines.flatMap((l) => (l.points ?? []).concat(l.upTo ?? []));
  if (all.length === 0) return;
  const width = Math.max(parent.clientWidth, 280);
  const [left, right, top, bottom] = [88, width - 22, rules.length ? 20 : 8, height - 40];
  const svg = addSVG(parent, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${y.title} by ${x.title}` });
  const xs = place(x, all.map((p) => p[0]), left, right);
  const ys = place(y, all.map((p) => p[1]), bottom, top);
  const key = addHTML(parent, "div");
  key.className = "key";
  if (shaded) {
    const [from, to] = [Math.max(xs.at(shaded[0]) - 6, left), Math.min(xs.at(shaded[1]) + 6, right)];
    addSVG(svg, "rect", { class: "fault", x: from, y: top, width: to - from, height: bottom - top, fill: "var(--fault)" });
    const sizes = [...new Set(shaded)].map(x.format).join(" to ");
    addSVG(addToKey(key, `at fault: ${sizes}`), "rect", { width: 22, height: 10, fill: "var(--fault)", stroke: "var(--bad)" });
  }
  for (const v of xs.ticks) addSVG(svg, "path", { d: `M${xs.at(v)} ${top}V${bottom}`, stroke: "var(--rule)" });
  labelAlong(svg, xs.ticks, xs, x, bottom + 16);
  for (const v of ys.ticks) {
    addSVG(svg, "path", { d: `M${left} ${ys.at(v)}H${right}`, stroke: "var(--rule)" });
    addSVG(svg, "text", { x: left - 6, y: ys.at(v) + 4, "text-anchor": "end" }, y.format(v));
  }
  const rule = { stroke: "var(--edge)", "stroke-dasharray": "2 3" };
  for (const v of rules) addSVG(svg, "path", { d: `M${xs.at(v)} ${top - 4}V${bottom}`, ...rule });
  labelAlong(svg, rules, xs, x, top - 8);
  if (rules.length) addSVG(addToKey(key, "a new segment starts"), "path", { d: "M11 0V10", ...rule });
  addSVG(svg, "path", { d: `M${left} ${top}V${bottom}H${right}`, stroke: "var(--edge)", fill: "none" });
  addSVG(svg, "text", { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, x.title);
  addSVG(svg, "text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, y.title);
  for (const [i, line] of lines.entries()) {
    if (!line.points?.length) continue;
    const spot = (/** @type {number[]} */ p) => ({ x: xs.at(p[0]), y: ys.at(p[1]), words: `${x.format(p[0])}: ${y.format(p[1])}` });
    drawLine(svg, addToKey(line.name ? key : document.createElement("div"), line.name), { colour: colour(i), ...line }, spot);
  }
}

/** Labels as many of some values as have room. @type {(svg: Element, values: number[], xs: Placing, x: Axis, y: number) => void} */
function labelAlong(svg, values, xs, x, y) {
  let taken = -Infinity;
  for (const v of values) {
    const half = 3.7 * x.format(v).length + 2;
    if (xs.at(v) - half < taken) continue;
    taken = xs.at(v) + half;
    addSVG(svg, "text", { x: xs.at(v), y, "text-anchor": "middle" }, x.format(v));
  }
}

/** Returns the place for an entry's sample. @type {(key: Element, name: string) => Element} */
function addToKey(key, name) {
  const item = addHTML(key, "span");
  const sample = addSVG(item, "svg", { viewBox: "0 0 26 10", "aria-hidden": "true" });
  item.append(name);
  return sample;
}

/** @type {(svg: Element, sample: Element, line: Line & {colour: string}, spot: (p: number[]) => {x: number, y: number, words: string}) => void} */
function drawLine(svg, sample, line, spot) {
  const spots = (line.points ?? []).concat([...(line.upTo ?? [])].reverse()).map(spot);
  const points = spots.map((s) => `${s.x},${s.y}`).join(" ");
  if (line.upTo) {
    addSVG(svg, "polygon", { points, fill: line.colour, opacity: 0.3 });
    addSVG(sample, "rect", { width: 22, height: 10, fill: line.colour, opacity: 0.3 });
    return;
  }
  if (!line.bare) {
    const stroke = { stroke: line.colour, fill: "none", "stroke-width": line.faint ? 0.8 : 1.8, "stroke-dasharray": line.dash ?? "none" };
    addSVG(svg, "polyline", { points, ...stroke });
    addSVG(sample, "path", { d: "M0 5H22", ...stroke });
  }
  if (line.marks) {
    addSVG(sample, "circle", { cx: 11, cy: 5, r: 3, fill: line.colour });
    for (const s of spots) addSVG(addSVG(svg, "circle", { cx: s.x, cy: s.y, r: 3, fill: line.colour }), "title", {}, s.words);
  }
}
