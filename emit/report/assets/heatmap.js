
/**
 * A span is a range of places in the map's order of hosts. A band is a span that makes one row or column.
 * @typedef {{from: number, to: number}} Span
 * @typedef {Span & {name: string, label: string, isBlamed: boolean}} Band
 */

// Both scales keep their order without hue. The first runs from pale for fast to dark for slow; the second from blue for faster to orange for slower.
const slowness = [[244, 249, 214], [171, 221, 185], [72, 178, 194], [35, 110, 172], [37, 44, 128], [20, 8, 48]];
const change = [[8, 69, 132], [116, 173, 209], [247, 247, 247], [244, 165, 88], [153, 52, 4]];

/** @type {(stops: number[][], share: number) => number[]} */
function shade(stops, share) {
  const at = Math.min(Math.max(share, 0), 1) * (stops.length - 1);
  const i = Math.min(Math.floor(at), stops.length - 2);
  return stops[i].map((c, k) => Math.round(c + (stops[i + 1][k] - c) * (at - i)));
}

/** Returns the logarithms at the fast and the slow end of a view's scale. @type {(view: View, list: List) => number[]} */
function scaleOf(view, { first, second }) {
  // Pairs within a node would stretch the scale, and a few extreme ones would flatten it.
  const all = new Float32Array(first.length).map((_, p) => Math.log(view.value(p)));
  const between = all.filter((v, p) => Number.isFinite(v) && first[p] !== second[p]);
  const logs = (between.length ? between : all.filter(Number.isFinite)).sort();
  const trim = Math.floor(logs.length / 2000);
  const [lo, hi] = [logs[trim] ?? 0, logs[logs.length - 1 - trim] ?? 0];
  const reach = Math.max(-lo, hi, 0.22) * (view.slowIsLow ? -1 : 1);
  const short = Math.max(0.3 - (hi - lo), 0);
  return view.isChange ? [-reach, reach] : view.slowIsLow ? [hi, lo - short] : [lo, hi + short];
}

// Beyond mostHosts, a row or column is a group of nodes.
const [mostHosts, mostGroups] = [320, 128];

class HeatMap {
  /** @param {Pairs} pairs */
  constructor(pairs) {
    const { hosts, order, exhibits } = pairs.data;
    this.pairs = pairs;
    this.labels = shortNames(hosts);
    this.places = new Int32Array(order.length);
    for (const [place, host] of order.entries()) this.places[host] = place;
    this.blamed = new Set(exhibits.filter((e) => e.hosts.length <= 2 || e.isGap).flatMap((e) => e.hosts));
    /** @type {Map<View, number[]>} */
    this.scales = new Map();
    /** @type {Band[][]} the rows and the columns */
    this.bands = [[], []];
    this.slowest = new Int32Array(); // by cell: its slowest pair, or -1
    this.box = { left: 0, top: 0, side: 0 };
  }

  /** @param {Span} span @param {(place: number) => number} groupOf @returns {Span[]} */
  split({ from, to }, groupOf) {
    const spans = [{ from, to }];
    for (let place = from + 1; place < to; place++) {
      if (groupOf(place) === groupOf(place - 1)) continue;
      spans[spans.length - 1].to = place;
      spans.push({ from: place, to });
    }
    return spans;
  }

  /** @param {Span} span @returns {(Span & {name: string})[][]} its groups at each level */
  groups(span) {
    const { levels, order } = this.pairs.data;
    return levels.map(({ names, of }) => this.split(span, (place) => of[order[place]]).map((g) => ({ ...g, name: names[of[order[g.from]]] })));
  }

  /** @param {Span} span @returns {Band[]} its nodes, or its switches, or else runs of nodes */
  bandsOf(span) {
    const { hosts, order } = this.pairs.data;
    const count = span.to - span.from;
    const groups = count > mostHosts ? this.groups(span).find((own) => own.length <= mostGroups && own.length >= 4) : undefined;
    const run = count > mostHosts ? Math.ceil(count / mostGroups) : 1;
    /** @type {(Span & {name?: string})[]} */
    const spans = groups ?? this.split(span, (place) => Math.floor((place - span.from) / run));
    return spans.map(({ from, to, name }) => ({
      from, to, isBlamed: order.slice(from, to).some((host) => this.blamed.has(host)),
      name: name ?? (to - from > 1 ? `${hosts[order[from]]} to ${hosts[order[to - 1]]}` : hosts[order[from]]),
      label: name ?? this.labels[order[from]] + (to - from > 1 ? "…" : ""),
    }));
  }

  /** Finds each cell's slowest pair. @param {View} view */
  fill(view) {
    const { first, second } = this.pairs.list(view.layer.list);
    const [rowOf, columnOf] = this.bands.map((bands) => {
      const of = new Int32Array(this.places.length).fill(-1);
      for (const [i, band] of bands.entries()) of.fill(i, band.from, band.to);
      return of;
    });
    const width = this.bands[1].length;
    const sign = view.slowIsLow ? -1 : 1;
    const worst = new Float64Array(this.bands[0].length * width).fill(-Infinity);
    this.slowest = new Int32Array(worst.length).fill(-1);
    const put = (/** @type {number} */ pair, /** @type {number} */ a, /** @type {number} */ b) => {
      const row = rowOf[this.places[a]];
      const column = columnOf[this.places[b]];
      if (row < 0 || column < 0) return;
      const badness = sign * view.value(pair);
      if (badness > worst[row * width + column]) {
        worst[row * width + column] = badness;
        this.slowest[row * width + column] = pair;
      }
    };
    for (let pair = 0; pair < first.length; pair++) {
      put(pair, first[pair], second[pair]);
      if (!view.layer.isDirected) put(pair, second[pair], first[pair]);
    }
  }

  /** @param {View} view @returns {string} the address of an image with a pixel for each cell */
  image(view) {
    const [fast, slow] = this.scales.get(view) ?? [];
    const palette = Array.from({ length: 256 }, (_, i) => [...shade(view.isChange ? change : slowness, i / 255), 255]);
    const canvas = document.createElement("canvas");
    [canvas.height, canvas.width] = this.bands.map((bands) => bands.length);
    const pixels = new ImageData(canvas.width, canvas.height);
    this.slowest.forEach((pair, cell) => {
      if (pair < 0) return;
      const share = (Math.log(view.value(pair)) - fast) / (slow - fast);
      pixels.data.set(palette[Math.round(255 * Math.min(Math.max(share, 0), 1))], 4 * cell);
    });
    canvas.getContext("2d")?.putImageData(pixels, 0, 0);
    return canvas.toDataURL();
  }

  /** @param {View} view @param {Span[]} spans the rows and the columns @param {number[]} chosen two hosts */
  draw(view, spans, chosen) {
    if (!this.scales.has(view)) this.scales.set(view, scaleOf(view, this.pairs.list(view.layer.list)));
    this.bands = spans.map((span) => this.bandsOf(span));
    this.fill(view);
    const parent = find("#map");
    const width = Math.max(parent.clientWidth, 280);
    const most = width < 450 ? 8 : 16;
    const room = (/** @type {string[]} */ texts) => 10 + 7.4 * Math.min(Math.max(...texts.map((text) => text.length)), most);
    const [left, top] = this.bands.map((bands) => room(bands.map((band) => band.label)));
    const isOfHosts = this.bands[0].every((band) => band.to - band.from === 1);
    const switches = isOfHosts ? this.groups(spans[0]).find((own) => own.length * 13 < width * 0.7) : undefined;
    const side = width - left - (switches ? room(switches.map((own) => own.name)) + 4 : 4);
    this.box = { left, top, side };
    parent.replaceChildren();
    const svg = addSVG(parent, "svg", { viewBox: `0 0 ${width} ${top + side + 2}`, "aria-hidden": "true" });
    const square = { x: left, y: top, width: side, height: side };
    addSVG(svg, "rect", { id: "cells", ...square, fill: "var(--gap)" });
    const isFine = this.bands.some((bands) => bands.length > side * devicePixelRatio); // a row could fall between two pixels
    addSVG(svg, "image", { ...square, href: this.image(view), preserveAspectRatio: "none", style: isFine ? "" : "image-rendering: pixelated" });
    for (const axis of [0, 1]) {
      this.separate(svg, axis, spans[axis]);
      this.label(svg, axis, most);
    }
    let taken = -Infinity;
    for (const { from, to, name } of switches ?? []) {
      const [start, end] = [from, to].map((place) => top + ((place - spans[0].from) * side) / this.bands[0].length);
      addSVG(svg, "path", { d: `M${left + side + 4} ${start + 1}V${end - 1}`, stroke: "var(--edge)", "stroke-width": 2 });
      if ((start + end) / 2 - taken < 12) continue;
      taken = (start + end) / 2;
      addSVG(svg, "text", { x: left + side + 9, y: taken + 4 }, clipped(name, most));
    }
    addSVG(svg, "rect", { id: "chosen", fill: "none", stroke: "#e8590c", "stroke-width": 2 });
    addSVG(svg, "rect", { id: "cursor", fill: "none", stroke: "var(--ink)", "stroke-width": 2, "stroke-dasharray": "3 2" });
    this.frame("#chosen", this.cellOf(chosen));
    this.drawLegend(view, width);
  }

  /** Draws the lines between groups. @param {Element} svg @param {number} axis @param {Span} span */
  separate(svg, axis, span) {
    const { left, top, side } = this.box;
    const cell = side / this.bands[axis].length;
    const bandAt = new Map(this.bands[axis].map((band, i) => [band.from, i]));
    for (const [level, groups] of this.groups(span).entries()) {
      if (groups.length >= bandAt.size) continue;
      const offsets = groups.slice(1).flatMap((group) => (bandAt.get(group.from) ?? [])).map((i) => i * cell);
      const d = offsets.map((at) => (axis ? `M${left + at} ${top}v${side}` : `M${left} ${top + at}h${side}`)).join("");
      if (d) addSVG(svg, "path", { d, stroke: "var(--card)", "stroke-width": (level + 1) * Math.min(cell / 4, 1) });
    }
  }

  /** Names the rows or the columns: those of findings, and as many others as fit.
   * @param {Element} svg @param {number} axis @param {number} most characters */
  label(svg, axis, most) {
    const { left, top, side } = this.box;
    const bands = this.bands[axis];
    const cell = side / bands.length;
    const stride = 2 ** Math.max(Math.ceil(Math.log2(13 / cell)), 0);
    const all = [...bands.keys()];
    /** @type {number[]} */
    const taken = [];
    for (const i of [...all.filter((k) => bands[k].isBlamed), ...all.filter((k) => k % stride === 0)]) {
      if (taken.some((k) => k === i || Math.abs(k - i) * cell < 12)) continue;
      taken.push(i);
      const middle = (i + 0.5) * cell + 4;
      const transform = axis ? `translate(${left + middle} ${top - 5}) rotate(-90)` : `translate(${left - 5} ${top + middle})`;
      addSVG(svg, "text", { transform, "text-anchor": axis ? "start" : "end", class: bands[i].isBlamed ? "blamed" : "" }, clipped(bands[i].label, most));
    }
  }

  /** @param {View} view @param {number} width */
  drawLegend(view, width) {
    const [fast, slow] = this.scales.get(view) ?? [];
    const [length, steps] = [Math.min(width - 80, 440), width < 450 ? 2 : 4];
    find("#legend").replaceChildren();
    const legend = addSVG(find("#legend"), "svg", { viewBox: `0 0 ${width} 50`, role: "img", "aria-label": `Colours of ${view.title}` });
    const start = (width - length) / 2;
    for (let i = 0; i < 100; i++) {
      const fill = `rgb(${shade(view.isChange ? change : slowness, i / 99)})`;
      addSVG(legend, "rect", { x: start + (length * i) / 100, y: 2, width: length / 100 + 0.8, height: 12, fill });
    }
    for (let i = 0; i <= steps; i++) {
      const value = Math.exp(fast + ((slow - fast) * i) / steps);
      addSVG(legend, "text", { x: start + (length * i) / steps, y: 29, "text-anchor": "middle" }, view.format(value));
    }
    addSVG(legend, "text", { x: width / 2, y: 45, "text-anchor": "middle" }, view.title);
    const isGrouped = this.bands.flat().some((band) => band.to - band.from > 1);
    find("#map-facts").textContent = [
      "Grey was not measured.", view.layer.isDirected ? "A row sends to a column." : "",
      isGrouped ? "A cell is a group of nodes, and has the colour of its slowest pair." : "",
    ].join(" ");
  }

  /** @param {number[]} hosts @returns {number[]} their row and column, which are -1 outside the map */
  cellOf(hosts) {
    return hosts.map((host, axis) => this.bands[axis].findIndex((band) => band.from <= this.places[host] && this.places[host] < band.to));
  }

  /** @param {MouseEvent} event @returns {number[] | null} the row and column under the pointer */
  locate(event) {
    const box = find("#cells").getBoundingClientRect();
    const shares = [(event.clientY - box.top) / box.height, (event.clientX - box.left) / box.width];
    return shares.every((share) => share >= 0 && share < 1) ? shares.map((share, axis) => Math.floor(share * this.bands[axis].length)) : null;
  }

  /** Puts a frame around a cell. @param {string} id @param {number[]} cell */
  frame(id, [row, column]) {
    const { left, top, side } = this.box;
    const [tall, wide] = this.bands.map((bands) => side / bands.length);
    const [height, width] = row < 0 || column < 0 ? [0, 0] : [Math.max(tall, 7), Math.max(wide, 7)];
    const box = { x: left + (column + 0.5) * wide - width / 2, y: top + (row + 0.5) * tall - height / 2, width, height };
    for (const [name, value] of Object.entries(box)) find(id).setAttribute(name, String(value));
  }

  /** @param {View} view @param {number[]} cell @returns {string} */
  describe(view, [row, column]) {
    const value = view.value(this.slowest[row * this.bands[1].length + column]);
    return `${this.bands[0][row].name} ${view.layer.isDirected ? "→" : "↔"} ${this.bands[1][column].name}: ${view.format(value)}`;
  }
}

/** @type {(text: string, most: number) => string} */
const clipped = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);
