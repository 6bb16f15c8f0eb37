
// The explorer joins the findings, the search, the map and the panel. Each of them only changes the address.

class Explorer {
  /** @param {Pairs} pairs */
  constructor(pairs) {
    this.pairs = pairs;
    this.map = new HeatMap(pairs);
    this.views = viewsOf(pairs);
    this.hostsByName = new Map(pairs.data.hosts.map((name, host) => [name, host]));
    this.all = { from: 0, to: pairs.data.hosts.length };
    this.switches = this.map.groups(this.all).flat();
    this.view = this.views[0];
    this.chosen = [0, 0];
    this.spans = [this.all, this.all];
    this.cursor = [0, 0];
    const select = /** @type {HTMLSelectElement} */ (find("#views"));
    for (const view of this.views) addHTML(select, "option", view.name);
    select.onchange = () => this.go({ view: select.selectedIndex });
    find("#unzoom").onclick = () => this.showAll();
    this.listenToPointer();
    this.listenToKeys();
    this.listenToSearch();
  }

  /** Goes to what is shown now, with some changes. @param {Record<string, string | number | null>} changes */
  go(changes) {
    const [a, b] = this.chosen.map((host) => this.pairs.data.hosts[host]);
    const [rows, columns] = this.spans.map(spellSpan);
    address.change({ view: this.views.indexOf(this.view), a, b, rows, columns, ...changes });
  }

  showAll() {
    this.go({ rows: spellSpan(this.all), columns: spellSpan(this.all) });
  }

  /** @param {number} host @returns {Span} all nodes if they fit on the map, and else those near the host */
  around(host) {
    if (this.all.to <= mostHosts) return this.all;
    const place = this.map.places[host];
    const own = this.switches.find(({ from, to }) => from <= place && place < to && to - from > 1 && to - from <= mostGroups);
    return own ?? { from: Math.max(place - 8, 0), to: Math.min(place + 9, this.all.to) };
  }

  /** @param {Exhibit | undefined} exhibit @returns {number[]} the pair to show where the address names none */
  pairOf(exhibit) {
    if (exhibit?.pair) return exhibit.pair;
    if (exhibit?.isGap && exhibit.hosts.length > 0) return this.pairs.unmeasured(exhibit.hosts[0]);
    return this.pairs.slowest(this.view.layer, () => true) ?? [0, 0];
  }

  draw() {
    const { exhibits } = this.pairs.data;
    const isFresh = address.get("finding") === null && address.get("a") === null;
    const finding = isFresh ? exhibits.findIndex((e) => e.pair) : address.place("finding", exhibits.length);
    const exhibit = exhibits[finding];
    this.view = this.views[address.place("view", this.views.length)] ?? this.views[exhibit?.layer] ?? this.views[0];
    const named = ["a", "b"].map((name) => this.hostsByName.get(address.get(name) ?? "") ?? -1);
    this.chosen = named.includes(-1) ? this.pairOf(exhibit) : named;
    const isNear = exhibit && !isFresh && (exhibit.pair || exhibit.isGap);
    const first = this.chosen.find((host) => exhibit?.hosts.includes(host)) ?? this.chosen[0];
    if (!this.view.layer.isDirected && first !== this.chosen[0] && this.all.to > mostHosts) this.chosen = [first, this.chosen[0]];
    this.spans = ["rows", "columns"].map((name, axis) =>
      readSpan(address.get(name), this.all) ?? (isNear && this.chosen[axis] === first ? this.around(first) : this.all));

    /** @type {HTMLSelectElement} */ (find("#views")).selectedIndex = this.views.indexOf(this.view);
    find("#unzoom").hidden = this.spans.every((span) => span.to - span.from === this.all.to);
    this.map.draw(this.view, this.spans, this.chosen);
    this.cursor = this.map.cellOf(this.chosen).map((i) => Math.max(i, 0));
    find("#cell").textContent = this.map.describe(this.view, this.cursor);
    const item = exhibit?.pair || exhibit?.isGap ? document.querySelectorAll("#findings li")[finding] : undefined;
    find("#pair-finding").hidden = !item;
    find("#pair-finding").textContent = [".finding", ".evidence"].map((part) => item?.querySelector(part)?.textContent).join("\n");
    showPair(this.pairs, this.views, this.view, this.chosen, exhibit);
  }

  /** Opens a cell: its pair, or the nodes of its groups with their slowest pair. @param {number[]} cell */
  open(cell) {
    const { hosts, order } = this.pairs.data;
    const bands = cell.map((i, axis) => this.map.bands[axis][i]);
    let ends = bands.map((band) => order[band.from]);
    const isPair = bands.every((band) => band.to - band.from === 1);
    const slowest = this.map.slowest[cell[0] * this.map.bands[1].length + cell[1]];
    if (!isPair && slowest >= 0) {
      const { first, second } = this.pairs.list(this.view.layer.list);
      const place = this.map.places[first[slowest]];
      ends = bands[0].from <= place && place < bands[0].to ? [first[slowest], second[slowest]] : [second[slowest], first[slowest]];
    }
    const [rows, columns] = bands.map((band, axis) => spellSpan(band.to - band.from > 1 ? band : this.spans[axis]));
    this.go({ a: hosts[ends[0]], b: hosts[ends[1]], rows, columns, finding: null });
  }

  listenToPointer() {
    const element = find("#map");
    /** @type {number[] | null} */
    let pressed = null;
    element.onmousedown = (event) => {
      pressed = this.map.locate(event);
    };
    element.onclick = (event) => {
      const to = this.map.locate(event);
      const from = pressed ?? to;
      pressed = null;
      if (!from || !to) return;
      const { bands, box } = this.map;
      const isDrag = [0, 1].every((axis) => (Math.abs(to[axis] - from[axis]) * box.side) / bands[axis].length >= 10);
      if (!isDrag) return this.open(to);
      const [rows, columns] = bands.map((own, axis) =>
        spellSpan({ from: own[Math.min(from[axis], to[axis])].from, to: own[Math.max(from[axis], to[axis])].to }));
      this.go({ rows, columns });
    };
    element.onmousemove = (event) => {
      find("#cell").textContent = this.map.describe(this.view, this.map.locate(event) ?? this.cursor);
    };
  }

  listenToKeys() {
    /** @type {Record<string, number[]>} */
    const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
    find("#map").onkeydown = (event) => {
      const move = event.altKey ? undefined : moves[event.key];
      if (move) {
        const steps = event.shiftKey ? 10 : 1;
        this.cursor = this.cursor.map((i, axis) => Math.min(Math.max(i + steps * move[axis], 0), this.map.bands[axis].length - 1));
        this.map.frame("#cursor", this.cursor);
        find("#cell").textContent = this.map.describe(this.view, this.cursor);
      } else if (event.key === "Enter" || event.key === " ") this.open(this.cursor);
      else if (event.key === "Escape") this.showAll();
      else return;
      event.preventDefault();
    };
  }

  listenToSearch() {
    const input = /** @type {HTMLInputElement} */ (find("#search input"));
    const names = [...this.pairs.data.hosts, ...this.switches.map((own) => own.name)];
    const matching = (/** @type {string} */ text) => names.filter((name) => name.toLowerCase().includes(text.toLowerCase()));
    input.oninput = () => {
      find("#names").replaceChildren();
      for (const name of matching(input.value.trim()).slice(0, 20)) addHTML(find("#names"), "option", name);
    };
    find("#search").onsubmit = (event) => {
      event.preventDefault();
      const text = input.value.trim();
      const words = names.includes(text) ? [text] : text.split(/[\s,]+/).slice(0, 2);
      const found = words.map((word) => (names.includes(word) ? [word] : matching(word)));
      const unclear = found.findIndex((own) => own.length !== 1);
      find("#not-found").textContent = unclear < 0 ? "" : `${found[unclear].length || "No"} nodes or switches match “${words[unclear]}”.`;
      if (unclear < 0) this.showNamed(found.flat());
    };
  }

  /** Shows the pair of two nodes, or else the slowest pair of a node or a switch. @param {string[]} names */
  showNamed(names) {
    const { hosts, order } = this.pairs.data;
    const [host, partner] = names.map((name) => this.hostsByName.get(name));
    const place = this.map.places[host ?? 0];
    const own = host === undefined ? this.switches.find((one) => one.name === names[0]) : { from: place, to: place + 1 };
    if (!own) return;
    const isOwn = (/** @type {number} */ one) => own.from <= this.map.places[one] && this.map.places[one] < own.to;
    let ends = host !== undefined && partner !== undefined ? [host, partner] : this.pairs.slowest(this.view.layer, isOwn);
    ends ??= this.pairs.unmeasured(order[own.from]);
    if (!isOwn(ends[0]) && !this.view.layer.isDirected) ends.reverse();
    const near = spellSpan(host === undefined ? own : this.around(host));
    const [rows, columns] = isOwn(ends[0]) ? [near, spellSpan(this.all)] : [spellSpan(this.all), near];
    this.go({ a: hosts[ends[0]], b: hosts[ends[1]], rows, columns, finding: null });
  }
}

/** @type {(span: Span) => string} */
const spellSpan = ({ from, to }) => `${from}-${to}`;

/** @type {(text: string | null, all: Span) => Span | undefined} */
function readSpan(text, all) {
  const [from, to] = (text ?? "").split("-").map((word) => Number.parseInt(word, 10));
  return from >= 0 && from < to && to <= all.to ? { from, to } : undefined;
}
