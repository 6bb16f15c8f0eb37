
/** @typedef {{name: string, title: string, isChange: boolean, value: (pair: number) => number, format: (v: number) => string, slowIsLow?: boolean}} View */

// Both scales keep their order without hue. The first runs from pale for fast to dark for slow; the second from blue for faster to orange for slower.
const slowness = [[244, 249, 214], [171, 221, 185], [72, 178, 194], [35, 110, 172], [37, 44, 128], [20, 8, 48]];
const change = [[8, 69, 132], [116, 173, 209], [247, 247, 247], [244, 165, 88], [153, 52, 4]];

/** @type {(stops: number[][], share: number) => number[]} */
function shade(stops, share) {
  const at = Math.min(Math.max(share, 0), 1) * (stops.length - 1), i = Math.min(Math.floor(at), stops.length - 2);
  return stops[i].map((c, k) => Math.round(c + (stops[i + 1][k] - c) * (at - i)));
}

/** @type {(pairs: Pairs) => View[]} */
function viewsOf(pairs) {
  const metrics = pairs.data.metrics ?? [];
  /** @type {View[]} */
  const views = metrics.map((m) => (m.name === "latency"
    ? { name: "Latency", title: `time at ${say.size(m.size)}`, isChange: false, value: (p) => pairs.value(m.now, p), format: say.time }
    : { name: "Bandwidth", title: `rate at ${say.size(m.size)}`, isChange: false, value: (p) => m.size / pairs.value(m.now, p), format: say.rate, slowIsLow: true }));
  for (const m of metrics.filter((one) => one.before >= 0)) {
    const value = (/** @type {number} */ p) => pairs.value(m.now, p) / pairs.value(m.before, p);
    views.push({ name: `Change in ${m.name}`, title: `time at ${say.size(m.size)}, over its median on earlier nights`, isChange: true, value, format: say.times });
  }
  return views;
}

class HeatMap {
  /** @param {Pairs} pairs */
  constructor(pairs) {
    this.pairs = pairs;
    this.order = pairs.data.order;
    this.canvas = /** @type {HTMLCanvasElement} */ (find("#heatmap"));
    this.image = document.createElement("canvas");
    this.window = { x: 0, y: 0, n: this.order.length };
    this.chosen = [0, 0];
    this.marked = new Set((pairs.data.marked ?? []).filter((hosts) => hosts.length <= 2).flat());
    /** @type {View | null} */
    this.view = null;
    /** @type {number[] | null} */
    this.dragged = null;
    this.margin = Math.min(16 + 7 * Math.max(...pairs.data.hosts.map((h) => h.length)), 130);
    this.listen();
  }

  /** Colours the cells. @param {View} view */
  paint(view) {
    this.view = view;
    const n = this.order.length, { first, second } = this.pairs.data, columns = this.pairs.columns;
    const logs = Float32Array.from({ length: this.pairs.count }, (_, p) => Math.log(view.value(p)));
    // Pairs within a node would stretch the scale, and a few extreme ones would flatten it.
    const between = logs.filter((v, p) => Number.isFinite(v) && columns[first][p] !== columns[second][p]).sort();
    const trim = Math.floor(between.length / 2000);
    let lo = between[trim] ?? 0, hi = between[between.length - 1 - trim] ?? 0;
    const reach = Math.max(-lo, hi, 0.22), short = Math.max(0.3 - (hi - lo), 0);
    [lo, hi] = view.isChange ? [-reach, reach] : view.slowIsLow ? [hi, lo - short] : [lo, hi + short];
    const stops = view.isChange ? change : slowness, palette = Array.from({ length: 256 }, (_, i) => shade(stops, i / 255));
    const pixels = new ImageData(n, n);
    for (let row = 0, at = 0; row < n; row++) {
      for (let column = 0; column < n; column++, at += 4) {
        const v = logs[this.pairs.between(this.order[row], this.order[column])];
        const rgb = Number.isFinite(v) ? palette[Math.round(255 * Math.min(Math.max((v - lo) / (hi - lo), 0), 1))] : [190, 190, 190];
        [pixels.data[at], pixels.data[at + 1], pixels.data[at + 2], pixels.data[at + 3]] = [rgb[0], rgb[1], rgb[2], 255];
      }
    }
    this.image.width = this.image.height = n;
    this.image.getContext("2d")?.putImageData(pixels, 0, 0);
    find("#legend").replaceChildren();
    const legend = addSVG(find("#legend"), "svg", { viewBox: "0 0 600 52" });
    for (let i = 0; i < 100; i++) addSVG(legend, "rect", { x: 60 + 4 * i, y: 6, width: 4.5, height: 12, fill: `rgb(${shade(stops, i / 99)})` });
    for (let i = 0; i <= 4; i++) addSVG(legend, "text", { x: 60 + 100 * i, y: 32, "text-anchor": "middle" }, view.format(Math.exp(lo + ((hi - lo) * i) / 4)));
    addSVG(legend, "text", { x: 260, y: 48, "text-anchor": "middle" }, view.title);
    addSVG(legend, "rect", { x: 496, y: 6, width: 12, height: 12, fill: "#bebebe" });
    addSVG(legend, "text", { x: 513, y: 16 }, "not measured");
    this.draw();
  }

  get cell() {
    return (this.canvas.clientWidth - this.margin) / this.window.n;
  }

  draw() {
    const side = this.canvas.clientWidth, { x, y, n } = this.window, { margin, cell, order } = this;
    this.canvas.width = this.canvas.height = Math.round(side * devicePixelRatio);
    const g = this.canvas.getContext("2d");
    if (!g) return;
    g.scale(devicePixelRatio, devicePixelRatio);
    g.imageSmoothingEnabled = cell * devicePixelRatio < 1; // or else a whole row could fall between two pixels
    g.imageSmoothingQuality = "high";
    g.drawImage(this.image, x, y, n, n, margin, margin, side - margin, side - margin);
    g.fillStyle = "#fff";
    this.pairs.data.groups.forEach((of, level) => {
      const width = (level + 1) * Math.min(cell / 4, 1);
      for (let i = 1; i < n; i++) {
        if (of[order[x + i]] !== of[order[x + i - 1]]) g.fillRect(margin + i * cell - width / 2, margin, width, side);
        if (of[order[y + i]] !== of[order[y + i - 1]]) g.fillRect(margin, margin + i * cell - width / 2, side, width);
      }
    });
    this.label(g, y, "right", -5);
    g.save();
    g.rotate(-Math.PI / 2);
    this.label(g, x, "left", 5 - 2 * margin);
    g.restore();
    const [row, column] = this.chosen.map((host) => order.indexOf(host)), size = Math.max(cell, 7);
    g.strokeStyle = "#d55e00";
    g.lineWidth = 2;
    if (row >= y && column >= x) g.strokeRect(margin + (column - x + 0.5) * cell - size / 2, margin + (row - y + 0.5) * cell - size / 2, size, size);
    find("#unzoom").hidden = n === order.length;
  }

  /** Names the hosts along one side: those of findings, and as many others as fit.
   * @param {CanvasRenderingContext2D} g @param {number} first @param {CanvasTextAlign} align @param {number} offset */
  label(g, first, align, offset) {
    const all = Array.from({ length: this.window.n }, (_, i) => i), stride = 2 ** Math.max(Math.ceil(Math.log2(13 / this.cell)), 0);
    /** @type {number[]} */
    const taken = [];
    g.textAlign = align;
    g.textBaseline = "middle";
    for (const i of [...all.filter((k) => this.marked.has(this.order[first + k])), ...all.filter((k) => k % stride === 0)]) {
      if (taken.some((k) => Math.abs(k - i) * this.cell < 12)) continue;
      taken.push(i);
      const host = this.order[first + i], name = this.pairs.data.hosts[host], isMarked = this.marked.has(host);
      g.font = `${isMarked ? "bold " : ""}11px system-ui, sans-serif`;
      g.fillStyle = isMarked ? "#c2410c" : "#5b6675";
      g.fillText(name.length > 17 ? `…${name.slice(-16)}` : name, this.margin + offset, this.margin + (i + 0.5) * this.cell, this.margin - 6);
    }
  }

  /** @param {MouseEvent} event @returns {number[] | null} the row and column under the pointer */
  locate(event) {
    const box = this.canvas.getBoundingClientRect(), { x, y, n } = this.window;
    const [row, column] = [event.clientY - box.top, event.clientX - box.left].map((v) => Math.floor((v - this.margin) / this.cell));
    return Math.min(row, column) >= 0 && Math.max(row, column) < n ? [y + row, x + column] : null;
  }

  /** @param {number} a @param {number} b */
  choose(a, b) {
    this.chosen = [a, b];
    this.pairs.show(a, b);
    this.draw();
  }

  listen() {
    const tip = find("#tip"), all = this.order.length;
    this.canvas.onmousedown = (event) => (this.dragged = this.locate(event));
    this.canvas.onclick = (event) => {
      const to = this.locate(event), from = this.dragged ?? to;
      this.dragged = null;
      if (!from || !to) return;
      const n = Math.max(Math.abs(to[0] - from[0]), Math.abs(to[1] - from[1])) + 1;
      if (n < 3 || n * this.cell < 12) return this.choose(this.order[to[0]], this.order[to[1]]);
      this.window = { y: Math.min(from[0], to[0], all - n), x: Math.min(from[1], to[1], all - n), n };
      this.draw();
    };
    this.canvas.onmousemove = (event) => {
      const at = this.locate(event);
      tip.hidden = !at;
      if (!at || !this.view) return;
      const [a, b] = at.map((i) => this.order[i]), { hosts } = this.pairs.data;
      tip.textContent = `${hosts[a]} ↔ ${hosts[b]}\n${this.view.format(this.view.value(this.pairs.between(a, b)))}`;
      tip.style.left = `${event.offsetX + 14}px`;
      tip.style.top = `${event.offsetY + 14}px`;
    };
    this.canvas.onmouseleave = () => (tip.hidden = true);
    find("#unzoom").onclick = () => {
      this.window = { x: 0, y: 0, n: all };
      this.draw();
    };
    addEventListener("resize", () => this.draw());
  }
}
