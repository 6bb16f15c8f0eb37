"use strict";

/** @typedef {{name: string, points: number[][] | null, marks?: boolean, bare?: boolean, colour?: string, dash?: string}} Line */
/** @typedef {{title: string, format: (v: number) => string, scale: "log" | "size" | "linear", ticks?: number[], include?: number[]}} Axis */

// Okabe and Ito's colours, which people with any common colour blindness can tell apart.
const colours = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#999999"];

/** @type {(v: number, from: number, step: number, units: string[]) => string} */
function scaled(v, from, step, units) {
  if (!Number.isFinite(v)) return "not measured";
  let i = 0;
  for (v /= from; v >= step * 0.9995 && i < units.length - 1; i++) v /= step;
  return `${Number(v.toPrecision(v >= 1000 ? 4 : 3))} ${units[i]}`;
}

/** @type {Record<string, (v: number) => string>} */
const say = {
  time: (v) => scaled(v, 1e-9, 1000, ["ns", "µs", "ms", "s"]),
  rate: (v) => scaled(v, 1, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]),
  size: (v) => scaled(v, 1, 1024, ["B", "KiB", "MiB", "GiB"]),
  times: (v) => (Number.isFinite(v) ? `${Number(v.toPrecision(3))}×` : "not measured"),
  share: (v) => (v >= 1e-4 ? `${Number((100 * v).toPrecision(2))}%` : v.toExponential(0)),
};

/** @type {(selector: string) => HTMLElement} */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {(parent: Element, name: string, text?: string) => HTMLElement} */
function addHTML(parent, name, text = "") {
  const e = parent.appendChild(document.createElement(name));
  e.textContent = text;
  return e;
}

/** @type {(parent: Element, name: string, attributes: Record<string, string | number>, text?: string) => Element} */
function addSVG(parent, name, attributes, text = "") {
  const e = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", name));
  for (const [key, value] of Object.entries(attributes)) e.setAttribute(key, String(value));
  e.textContent = text;
  return e;
}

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

/** @type {(axis: Axis, values: number[], from: number, to: number) => {at: (v: number) => number, ticks: number[]}} */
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

/** @type {(parent: Element, lines: Line[], x: Axis, y: Axis, height?: number) => void} */
function drawChart(parent, lines, x, y, height = 280) {
  parent.replaceChildren();
  const all = lines.flatMap((l) => l.points ?? []);
  if (all.length === 0) return;
  const [width, left, right, top, bottom] = [600, 88, 580, 8, height - 40];
  const svg = addSVG(parent, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${y.title} by ${x.title}` });
  const xs = place(x, all.map((p) => p[0]), left, right), ys = place(y, all.map((p) => p[1]), bottom, top);
  for (const v of xs.ticks) {
    addSVG(svg, "path", { d: `M${xs.at(v)} ${top}V${bottom}`, stroke: "#eceff2" });
    addSVG(svg, "text", { x: xs.at(v), y: bottom + 16, "text-anchor": "middle" }, x.format(v));
  }
  for (const v of ys.ticks) {
    addSVG(svg, "path", { d: `M${left} ${ys.at(v)}H${right}`, stroke: "#eceff2" });
    addSVG(svg, "text", { x: left - 6, y: ys.at(v) + 4, "text-anchor": "end" }, y.format(v));
  }
  addSVG(svg, "path", { d: `M${left} ${top}V${bottom}H${right}`, stroke: "#aab2bd", fill: "none" });
  addSVG(svg, "text", { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, x.title);
  addSVG(svg, "text", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, y.title);
  const key = addHTML(parent, "div");
  key.className = "key";
  lines.forEach((line, i) => {
    if (!line.points?.length) return;
    const colour = line.colour ?? colours[i % colours.length];
    const stroke = { stroke: colour, fill: "none", "stroke-width": 1.8, "stroke-dasharray": line.dash ?? "none" };
    const item = line.name ? addHTML(key, "span") : document.createElement("span"), sample = addSVG(item, "svg", { viewBox: "0 0 26 10" });
    item.append(line.name);
    if (!line.bare) {
      addSVG(svg, "polyline", { points: line.points.map((p) => `${xs.at(p[0])},${ys.at(p[1])}`).join(" "), ...stroke });
      addSVG(sample, "path", { d: "M0 5H22", ...stroke });
    }
    if (!line.marks) return;
    addSVG(sample, "circle", { cx: 11, cy: 5, r: 3, fill: colour });
    for (const p of line.points) {
      addSVG(addSVG(svg, "circle", { cx: xs.at(p[0]), cy: ys.at(p[1]), r: 3, fill: colour }), "title", {}, `${x.format(p[0])}: ${y.format(p[1])}`);
    }
  });
}
