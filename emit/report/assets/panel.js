
// The panel shows one pair: its curve over those of similar pairs and of its earlier nights.

/** @type {(pairs: Pairs, layer: Layer | undefined, a: number, b: number) => string} */
function pairName({ data: { hosts } }, layer, a, b) {
  return a === b ? `within ${hosts[a]}` : `${hosts[a]} ${layer?.isDirected ? "→" : "↔"} ${hosts[b]}`;
}

/** Says what each layer has of a pair, in each direction. @type {(pairs: Pairs, views: View[], a: number, b: number) => string[]} */
function factsOf(pairs, views, a, b) {
  return views.filter((view) => !view.isChange).flatMap((view) => {
    const { list, isDirected } = view.layer;
    const ways = isDirected && a !== b ? [[a, b], [b, a]] : [[a, b]];
    const values = ways.flatMap(([from, to]) => {
      const value = view.value(pairs.between(list, from, to, isDirected));
      return Number.isFinite(value) ? [view.format(value) + (isDirected ? ` from ${pairs.data.hosts[from]}` : "")] : [];
    });
    return values.length ? [`${view.name}: ${values.join(", ")}`] : [];
  });
}

/** @type {(pairs: Pairs, views: View[], view: View | undefined, ends: number[], exhibit?: Exhibit) => void} */
function showPair(pairs, views, view, [a, b], exhibit) {
  const { data } = pairs;
  const pair = pairs.between(data.list, a, b, false);
  const facts = factsOf(pairs, views, a, b);
  find("#pair-name").textContent = pairName(pairs, view?.layer, a, b);
  find("#pair-facts").textContent = facts.join(" · ") || (pair < 0 ? "This pair was not measured." : "");
  for (const id of ["#pair-time", "#pair-ratio", "#pair-table"]) find(id).replaceChildren();

  const layer = exhibit?.curves && data.layers[exhibit.layer];
  const curves = exhibit?.curves ?? (pair < 0 ? undefined : pairs.curves(pair));
  find("#pair details").hidden = !curves?.own.length;
  if (!curves?.own.length) return;
  // The fit is of the first launch of the main operation, in its slower direction.
  const isFitted = pair >= 0 && (!layer || (!layer.isDirected && layer.list.first === data.layers[0].list.first));
  const segments = isFitted ? pairs.fit(pair) : [];
  const { isRate, measurement } = layer ?? data;
  const shown = (/** @type {number[][]} */ points) => (isRate ? points.filter((p) => p[0] >= 1).map(([size, t]) => [size, size / t]) : points);
  const format = isRate ? say.rate : say.time;
  const isTail = layer?.kind === "tail";
  const shaded = layer && !isTail ? exhibit.faulty : undefined;
  const expected = layer && !isTail ? [[layer.size, exhibit.expected ?? NaN]] : [];
  const lines = linesOf(curves, layer ? "this pair on each earlier night" : "its median on earlier nights");
  lines.push({ name: `${data.model} fit`, points: fittedCurve(segments, curves.own), colour: colour(1), faint: true });
  lines.push({ name: "this pair", points: curves.own, colour: colour(0), marks: true, bare: segments.length > 0 });
  lines.push({ name: layer && exhibit.isOfLimit ? "required" : "expected", points: expected, colour: colour(6), marks: true, bare: true });
  const [least, most] = [curves.own[0][0], curves.own[curves.own.length - 1][0]];
  drawChart(find("#pair-time"), lines.map((l) => ({ ...l, points: shown(l.points ?? []), upTo: l.upTo && shown(l.upTo) })), bySize,
    { title: isRate ? `rate: ${measurement.split(",")[0]}` : measurement, format, scale: "log" },
    { height: 320, shaded, rules: segments.map((s) => s[0]).filter((size) => size > least && size <= most) });
  if (isTail) drawTails(pairs, layer, a, b);
  else drawRatios(curves, shaded);

  const usual = new Map(shown(curves.usual).map(([size, value]) => [size, value]));
  addTable(find("#pair-table"), ["Size", "Measured", "Similar pairs"],
    shown(curves.own).map(([size, value]) => [say.size(size), format(value), format(usual.get(size) ?? NaN)]));
  if (segments.length === 0) return;
  addTable(find("#pair-table"), ["From", "Intercept", "Slope"], segments.map((s) => [say.size(s[0]), say.time(s[1]), `${say.time(s[2])}/B`]));
}

/** Returns what a pair is held against. @type {(curves: Curves, earlierName: string) => Line[]} */
function linesOf({ low, usual, high, earlier }, earlierName) {
  const nights = earlier.filter((points) => points.length > 0);
  return [
    { name: "the middle 80% of similar pairs", points: low, upTo: high, colour: "var(--edge)" },
    { name: "their median", points: usual, colour: "var(--edge)", dash: "5 4", marks: usual.length === 1 },
    ...nights.map((points, i) => ({ name: i ? "" : earlierName, points, colour: colour(2), faint: true, marks: points.length === 1 })),
  ];
}

/** @type {(segments: number[][], measured: number[][]) => number[][]} */
function fittedCurve(segments, measured) {
  const [least, most] = [Math.max(measured[0][0], 0.5), measured[measured.length - 1][0]];
  const points = [];
  for (const [i, [from, intercept, slope]] of segments.entries()) {
    const end = Math.min(segments[i + 1]?.[0] ?? most, most);
    for (let size = Math.max(from, least); size < end; size *= 1.15) points.push([size, intercept + slope * size]);
    points.push([end, intercept + slope * end]);
  }
  return points.filter((p) => p[1] > 0);
}

/** Draws the same curves over the median of similar pairs, where a tenth more shows. @type {(curves: Curves, shaded?: number[]) => void} */
function drawRatios(curves, shaded) {
  const usual = new Map(curves.usual.map(([size, time]) => [size, time]));
  const over = (/** @type {number[][]} */ points) => points.map(([size, t]) => [size, t / (usual.get(size) ?? NaN)]).filter((p) => p[1] > 0);
  const lines = [...linesOf(curves, ""), { name: "", points: curves.own, colour: colour(0), marks: true }];
  drawChart(find("#pair-ratio"), lines.map((l) => ({ ...l, name: "", points: over(l.points ?? []), upTo: l.upTo && over(l.upTo) })),
    bySize, { title: "time over similar pairs'", format: say.times, scale: "linear", include: [0.8, 1.2] }, { height: 210, shaded });
  find("#pair-ratio .key")?.remove();
}

/** A tail does not show in the medians, so this puts the pair among all others' tails.
 * @type {(pairs: Pairs, layer: Layer, a: number, b: number) => void} */
function drawTails(pairs, layer, a, b) {
  const levels = pairs.columns[layer.now].filter((level) => level > 0).sort();
  const own = pairs.columns[layer.now][pairs.between(layer.list, a, b, layer.isDirected)];
  const all = Array.from({ length: 201 }, (_, i) => [i / 2, pairs.fromLevel(levels[Math.round((i / 200) * (levels.length - 1))])]);
  const mine = own ? [[(100 * levels.indexOf(own)) / Math.max(levels.length - 1, 1), pairs.fromLevel(own)]] : [];
  drawChart(find("#pair-ratio"),
    [{ name: "all pairs", points: all, colour: "var(--edge)" }, { name: "this pair", points: mine, colour: colour(0), marks: true, bare: true }],
    { title: "pairs with a shorter tail", format: (v) => `${Math.round(v)}%`, scale: "linear" },
    { title: "95th percentile over median", format: say.times, scale: "linear", include: [1] }, { height: 230 });
}
