
/** @typedef {{name: string, size: number, now: number, before: number, trends: Line[]}} Metric */
/**
 * What the page holds of the pairs. A lone number names one of the packed columns.
 * @typedef {{hosts: string[], order: number[], groups: number[][], op: string, isRate: boolean, model: string, nights: string[], logSteps: number, leastLog: number,
 *   first: number, second: number, classes: number, sizes: number[], times: number[], metrics: Metric[] | null, marked: number[][] | null,
 *   segments: number, starts: number, intercepts: number, slopes: number, lengths: number[], packed: string}} PairData
 */

/** @type {(data: PairData) => Promise<Uint16Array[]>} */
async function unpack(data) {
  const text = atob(data.packed), zipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) zipped[i] = text.charCodeAt(i);
  const bytes = new Uint8Array(await new Response(new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
  let at = 0;
  return data.lengths.map((n) => {
    const column = new Uint16Array(n);
    for (let i = 0; i < n; i++) column[i] = bytes[at + i] | (bytes[at + n + i] << 8);
    at += 2 * n;
    return column;
  });
}

class Pairs {
  /** @param {PairData} data @param {Uint16Array[]} columns */
  constructor(data, columns) {
    this.data = data;
    this.columns = columns;
    this.count = columns[data.first].length;
    const n = data.hosts.length;
    this.index = new Int32Array(n * n).fill(-1);
    for (let p = 0; p < this.count; p++) {
      const [a, b] = [columns[data.first][p], columns[data.second][p]];
      this.index[a * n + b] = this.index[b * n + a] = p;
    }
    /** @type {Map<string, number>} */
    this.medians = new Map();
  }

  /** @param {number} a @param {number} b @returns {number} the pair of two hosts, or -1 */
  between(a, b) {
    return this.index[a * this.data.hosts.length + b];
  }

  /** @param {number} column @param {number} i @returns {number} */
  value(column, i) {
    const level = this.columns[column][i];
    return level ? Math.exp(level / this.data.logSteps - this.data.leastLog) : NaN;
  }

  /** @param {number} column @param {number} pair @returns {number} the median of the pair's class */
  usual(column, pair) {
    const classes = this.columns[this.data.classes], key = `${column} ${classes[pair]}`;
    if (!this.medians.has(key)) {
      const levels = this.columns[column].filter((level, p) => level > 0 && classes[p] === classes[pair]).sort();
      this.medians.set(key, Math.exp(levels[(levels.length - 1) >> 1] / this.data.logSteps - this.data.leastLog));
    }
    return this.medians.get(key) ?? NaN;
  }

  /** @param {number} pair @returns {number[][]} its segments: first size, intercept and slope */
  fit(pair) {
    const { segments, starts, intercepts, slopes } = this.data, counts = this.columns[segments];
    const first = counts.subarray(0, pair).reduce((sum, n) => sum + n, 0);
    return Array.from({ length: counts[pair] }, (_, i) => [starts, intercepts, slopes].map((column) => this.value(column, first + i) || 0));
  }

  /** Shows one pair's measurements and fit. @param {number} a @param {number} b */
  show(a, b) {
    const { hosts, sizes, times, model } = this.data, pair = this.between(a, b);
    find("#pair-name").textContent = a === b ? `within ${hosts[a]}` : `${hosts[a]} ↔ ${hosts[b]}`;
    /** @type {HTMLSelectElement} */ (find("#pair-a")).selectedIndex = a;
    /** @type {HTMLSelectElement} */ (find("#pair-b")).selectedIndex = b;
    for (const id of ["#pair-time", "#pair-ratio", "#pair-table"]) find(id).replaceChildren();
    if (pair < 0) {
      find("#pair-facts").textContent = "This pair was not measured.";
      return;
    }
    const level = this.columns[this.data.classes][pair], kind = level ? `level${level}` : "node";
    const rows = sizes.map((size, i) => [size, this.value(times[i], pair), this.usual(times[i], pair)]).filter((r) => r[1] > 0);
    const facts = (this.data.metrics ?? []).map((m) => {
      const t = this.value(m.now, pair);
      return `${m.name} ${m.name === "latency" ? say.time(t) : say.rate(m.size / t)}`;
    });
    find("#pair-facts").textContent = [`class ${kind}`, ...facts].join(" · ");
    if (rows.length === 0) return;
    const segments = this.fit(pair), fitted = [], [least, most] = [Math.max(rows[0][0], 0.5), rows[rows.length - 1][0]];
    for (const [i, [from, intercept, slope]] of segments.entries()) {
      const end = Math.min(segments[i + 1]?.[0] ?? most, most);
      for (let size = Math.max(from, least); size < end; size *= 1.15) fitted.push([size, intercept + slope * size]);
      fitted.push([end, intercept + slope * end]);
    }
    /** @type {Axis} */
    const bySize = { title: "message size", format: say.size, scale: "size" };
    const usual = { colour: "#8892a0", dash: "5 4" };
    const { op, isRate } = this.data;
    // A stream's time stands for a rate, and is shown as one.
    const shown = (/** @type {number} */ size, /** @type {number} */ time) => (isRate ? size / time : time);
    const format = isRate ? say.rate : say.time;
    const title = isRate ? `rate of one stream (${op})` : op === "pingpong" ? "one-way time" : `time (${op})`;
    const curve = (/** @type {number[][]} */ points, /** @type {number} */ column) => points
      .filter((p) => p[column] > 0 && (p[0] >= 1 || !isRate)).map((p) => [p[0], shown(p[0], p[column])]);
    drawChart(find("#pair-time"), [
      { name: `median of class ${kind}`, points: curve(rows, 2), ...usual },
      { name: `${model} fit`, points: curve(fitted, 1), colour: colours[1] },
      { name: "measured", points: curve(rows, 1), colour: colours[0], marks: true, bare: true },
    ], bySize, { title, format, scale: "log" }, 330);
    drawChart(find("#pair-ratio"), [
      { name: "", points: rows.map((r) => [r[0], 1]), ...usual },
      { name: "", points: rows.map((r) => [r[0], r[1] / r[2]]), colour: colours[0], marks: true },
    ], bySize, { title: "time over its class's", format: say.times, scale: "linear", include: [0.8, 1.2] }, 200);
    addTable(find("#pair-table"), ["Size", "Measured", "Its class"],
      rows.map((r) => [say.size(r[0]), format(shown(r[0], r[1])), format(shown(r[0], r[2]))]));
    addTable(find("#pair-table"), ["From about", "Intercept", "Slope"], segments.map((s) => [say.size(Math.round(s[0])), say.time(s[1]), `${say.time(s[2])}/B`]));
  }
}

/** @type {(parent: Element, headings: string[], rows: string[][]) => void} */
function addTable(parent, headings, rows) {
  const table = addHTML(parent, "table");
  for (const [i, cells] of [headings, ...rows].entries()) {
    const row = addHTML(table, "tr");
    for (const cell of cells) addHTML(row, i ? "td" : "th", cell);
  }
}
