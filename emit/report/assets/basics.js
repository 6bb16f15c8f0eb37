"use strict";

// How quantities are spelled, how elements are made, and what the address holds.

/** @type {(v: number, from: number, units: string[]) => string} */
function scaled(v, from, units) {
  if (!Number.isFinite(v)) return "not measured";
  let i = 0;
  for (v /= from; v >= 999.5 && i < units.length - 1; i++) v /= 1000;
  return `${Number(v.toPrecision(3))} ${units[i]}`;
}

/** Spells a size exactly. @type {(bytes: number) => string} */
function saySize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB"];
  let i = 0;
  for (; bytes > 0 && bytes % 1024 === 0 && i < units.length - 1; i++) bytes /= 1024;
  return `${bytes} ${units[i]}`;
}

/** @type {Record<string, (v: number) => string>} */
const say = {
  time: (v) => scaled(v, 1e-9, ["ns", "µs", "ms", "s"]),
  rate: (v) => scaled(v, 1, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]),
  size: saySize,
  times: (v) => (Number.isFinite(v) ? `${Number(v.toPrecision(3))}×` : "not measured"),
  share: (v) => (v >= 1e-4 ? `${Number((100 * v).toPrecision(2))}%` : v.toExponential(0)),
};

/** Returns the part of each name in which they differ. It never cuts within a number. @type {(names: string[]) => string[]} */
function shortNames(names) {
  const words = names.map((name) => name.match(/\d+|\D/g) ?? []);
  const fewest = words.reduce((least, own) => Math.min(least, own.length), Infinity);
  let [head, tail] = [0, 0];
  if (names.length < 2 || names.every((name) => name.length <= 8)) return names;
  while (head < fewest - 1 && words.every((own) => own[head] === words[0][head])) head++;
  while (head + tail < fewest - 1 && words.every((own) => own.at(-1 - tail) === words[0].at(-1 - tail))) tail++;
  return words.map((own) => own.slice(head, own.length - tail).join(""));
}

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

/** @type {(parent: Element, headings: string[], rows: string[][]) => void} */
function addTable(parent, headings, rows) {
  const table = addHTML(parent, "table");
  for (const [i, cells] of [headings, ...rows].entries()) {
    const row = addHTML(table, "tr");
    for (const cell of cells) addHTML(row, i ? "td" : "th", cell);
  }
}

// The address holds the whole view, and the page is drawn from it. So a link, a reload and Back all work.
const address = {
  /** @type {(name: string) => string | null} */
  get: (name) => new URLSearchParams(location.hash.slice(1)).get(name),

  /** Returns the place among so many that a name has, or -1. @type {(name: string, count: number) => number} */
  place(name, count) {
    const place = Number.parseInt(address.get(name) ?? "", 10);
    return place >= 0 && place < count ? place : -1;
  },

  /** Sets some names, and drops those that are null. @type {(changes: Record<string, string | number | null>) => void} */
  change(changes) {
    const all = new URLSearchParams(location.hash.slice(1));
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) all.delete(name);
      else all.set(name, String(value));
    }
    all.set("part", find("main").dataset.part ?? "0");
    location.hash = all.toString();
  },
};
