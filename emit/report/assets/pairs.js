
/**
 * What the page holds of the pairs. A lone number names one of the packed columns, and -1 none.
 * @typedef {{bytes: string, lengths: number[], logSteps: number, leastLog: number, changeSteps: number, noChange: number}} Packed
 * @typedef {{first: number, second: number, classes: number}} ListData
 * @typedef {{operation: string, measurement: string, isRate: boolean, kind: string, size: number, isDirected: boolean,
 *   list: ListData, now: number, change: number}} Layer
 * @typedef {{own: number[][], low: number[][], usual: number[][], high: number[][], earlier: number[][][]}} Curves
 * @typedef {{hosts: number[], layer: number, isGap: boolean, pair?: number[], faulty?: number[], expected?: number,
 *   isOfLimit?: boolean, curves?: Curves}} Exhibit
 * @typedef {{hosts: string[], order: number[], levels: {names: string[], of: number[]}[], model: string, nights: string[],
 *   measurement: string, isRate: boolean, list: ListData, sizes: {size: number, now: number, change: number}[],
 *   fits: {counts: number, starts: number, intercepts: number, slopes: number}, layers: Layer[], exhibits: Exhibit[],
 *   trends: {kind: string, size: number, lines: Line[]}[], packed: Packed}} PairData
 * @typedef {{first: Uint32Array, second: Uint32Array, classes: Uint16Array}} List
 */

/** @type {(packed: Packed) => Promise<Uint16Array[]>} */
async function unpack(packed) {
  const text = atob(packed.bytes);
  const zipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) zipped[i] = text.charCodeAt(i);
  const stream = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = 0;
  return packed.lengths.map((n) => {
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
    /** @type {Map<number, List>} */
    this.lists = new Map();
    /** @type {Map<string, number[]>} */
    this.spreads = new Map();
  }

  /** @param {number} column @param {number} i @returns {number} an exact number */
  whole(column, i) {
    return this.columns[column][i] + 65536 * this.columns[column + 1][i];
  }

  /** @param {number} level @returns {number} */
  fromLevel(level) {
    return level ? Math.exp(level / this.data.packed.logSteps - this.data.packed.leastLog) : NaN;
  }

  /** @param {number} column @param {number} i @returns {number} */
  value(column, i) {
    return this.fromLevel(this.columns[column][i]);
  }

  /** @param {number} column @param {number} i @returns {number} tonight's time over that of earlier nights */
  change(column, i) {
    const level = this.columns[column]?.[i];
    return level ? Math.exp((level - this.data.packed.noChange) / this.data.packed.changeSteps) : NaN;
  }

  /** @param {ListData} columns @returns {List} */
  list({ first, second, classes }) {
    const hosts = (/** @type {number} */ column) => new Uint32Array(this.columns[column].length).map((_, i) => this.whole(column, i));
    const list = this.lists.get(first) ?? { first: hosts(first), second: hosts(second), classes: this.columns[classes] };
    this.lists.set(first, list);
    return list;
  }

  /** @param {ListData} columns @param {number} a @param {number} b @param {boolean} isDirected @returns {number} their pair, or -1 */
  between(columns, a, b, isDirected) {
    const { first, second } = this.list(columns);
    return first.findIndex((one, p) => (one === a && second[p] === b) || (!isDirected && one === b && second[p] === a));
  }

  /** @param {ListData} columns @param {number} column @param {number} pair
   * @returns {number[]} the 10th, 50th and 90th percentile of the pair's class */
  spread(columns, column, pair) {
    const { classes } = this.list(columns);
    const key = `${column} ${classes[pair]}`;
    if (!this.spreads.has(key)) {
      const stride = Math.ceil(classes.length / 50000);
      const levels = this.columns[column]
        .filter((level, p) => level > 0 && (p % stride === 0 || p === pair) && classes[p] === classes[pair]).sort();
      this.spreads.set(key, [0.1, 0.5, 0.9].map((share) => this.fromLevel(levels[Math.floor(share * (levels.length - 1))])));
    }
    return this.spreads.get(key) ?? [];
  }

  /** @param {Layer} layer @param {(host: number) => boolean} isWanted
   * @returns {number[] | undefined} the hosts of the pair that is furthest above its class, of those with a wanted end */
  slowest(layer, isWanted) {
    const { first, second, classes } = this.list(layer.list);
    /** @type {number[]} */
    const usual = [];
    let worst = { ratio: 0, pair: -1 };
    for (let pair = 0; pair < first.length; pair++) {
      if (!isWanted(first[pair]) && !isWanted(second[pair])) continue;
      usual[classes[pair]] ??= this.spread(layer.list, layer.now, pair)[1];
      const ratio = this.value(layer.now, pair) / usual[classes[pair]];
      if (ratio > worst.ratio) worst = { ratio, pair };
    }
    return worst.pair < 0 ? undefined : [first[worst.pair], second[worst.pair]];
  }

  /** @param {number} host @returns {number[]} a pair of it that was not measured, with a host that was */
  unmeasured(host) {
    const { first, second } = this.list(this.data.list);
    const partners = new Set([host]);
    first.forEach((one, p) => {
      if (one === host || second[p] === host) partners.add(one).add(second[p]);
    });
    return [host, first.find((one) => !partners.has(one)) ?? second.find((one) => !partners.has(one)) ?? host];
  }

  /** @param {number} pair @returns {Curves} */
  curves(pair) {
    const { sizes, list } = this.data;
    const along = (/** @type {(s: PairData["sizes"][0]) => number} */ at) => sizes.map((s) => [s.size, at(s)]).filter((p) => p[1] > 0);
    const [low, usual, high] = [0, 1, 2].map((i) => along((s) => this.spread(list, s.now, pair)[i]));
    const earlier = along((s) => this.value(s.now, pair) / this.change(s.change, pair));
    return { own: along((s) => this.value(s.now, pair)), low, usual, high, earlier: [earlier] };
  }

  /** @param {number} pair @returns {number[][]} its segments: first size, intercept and slope */
  fit(pair) {
    const { counts, starts, intercepts, slopes } = this.data.fits;
    const first = this.columns[counts].subarray(0, pair).reduce((sum, n) => sum + n, 0);
    return Array.from({ length: this.columns[counts][pair] }, (_, i) =>
      [this.whole(starts, first + i), this.value(intercepts, first + i) || 0, this.value(slopes, first + i) || 0]);
  }
}

/**
 * A view is a way to colour the map.
 * @typedef {{name: string, title: string, layer: Layer, isChange: boolean, value: (pair: number) => number,
 *   format: (v: number) => string, slowIsLow: boolean}} View
 */

/** Returns a view of each layer, in their order, and then those of their changes. @type {(pairs: Pairs) => View[]} */
function viewsOf(pairs) {
  const { layers } = pairs.data;
  const isMixed = layers.some((layer) => layer.operation !== layers[0].operation);
  const views = layers.map((layer) => {
    const slowIsLow = layer.kind === "bandwidth";
    const value = (/** @type {number} */ p) => (slowIsLow ? layer.size / pairs.value(layer.now, p) : pairs.value(layer.now, p));
    const isTail = layer.kind === "tail";
    const what = isTail ? "tail" : `${layer.kind} at ${say.size(layer.size)}`;
    const name = isMixed ? `${layer.operation}: ${what}` : what;
    const format = isTail ? say.times : slowIsLow ? say.rate : say.time;
    return { name, title: isTail ? "95th percentile over the median" : what, layer, isChange: false, value, format, slowIsLow };
  });
  const changes = views.filter((view) => view.layer.change >= 0).map((view) => ({
    ...view, name: `${view.name}, against earlier nights`, title: `${view.layer.kind} over that of earlier nights`,
    isChange: true, format: say.times,
    value: (/** @type {number} */ p) => pairs.change(view.layer.change, p) ** (view.slowIsLow ? -1 : 1),
  }));
  return views.concat(changes);
}
