// Building the page. Strings only ever become text nodes, so no name or title can become markup.
"use strict";

/** `el("div.card.wide", {title: "..."}, ...children)`. The properties may be left out, and so may any child. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    const { style, ...properties } = children.shift();
    Object.assign(element, properties);
    Object.assign(element.style, style);
  }
  return fill(element, children);
}

/** If that takes away the control that has the focus, the new one of the same name gets it. */
function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused && focused !== document.activeElement) {
    const twin = [...element.querySelectorAll(focused.tagName)].find((each) => nameOf(each) === nameOf(focused));
    (twin ?? element.closest("[tabindex]") ?? document.querySelector("main")).focus({ preventScroll: true });
  }
  return element;
}

const nameOf = (control) => control.name || control.ariaLabel || control.textContent;

function card(title, note, ...children) {
  return el("section.card", el("h2", title), note && el("p.note", note), children);
}

function table(head, rows) {
  const line = (tag, cells) =>
    el(
      "tr",
      cells.map((cell) => el(tag, cell)),
    );
  const body = rows.map((row) => line("td", row));
  return el("div.wide", el("table", head && el("thead", line("th", head)), el("tbody", body)));
}

/** options: pairs of a value and its label. */
function select(ariaLabel, options, value, changed) {
  const element = el(
    "select",
    { ariaLabel },
    options.map(([value, label]) => el("option", { value }, label)),
  );
  element.value = value;
  element.onchange = () => changed(element.value);
  return element;
}

function chip(reason) {
  const tone = { kept: "good", success: "good", needs_ingest: "waiting", timeout: "waiting" }[reason];
  return el(`span.chip.${typeof tone === "string" ? tone : "bad"}`, words(reason));
}

/** So that no line breaks at the hyphens of a flag. */
const withFlags = (text) => text.split(/(--[a-z-]+)/).map((part, index) => (index % 2 ? el("span.flag", part) : part));

const chips = (reasons) => (reasons.length ? reasons : ["kept"]).map(chip);
const filled = (values) => Object.entries(values).filter(([, value]) => value !== undefined && value !== "");
const address = (page, values = {}) => `#${page}?${new URLSearchParams(filled(values))}`;
const addressValues = () => Object.fromEntries(new URLSearchParams(location.hash.replace(/^[^?]*/, "")));
const numbers = (values) => values.filter(Number.isFinite);
const words = (name) => name.replaceAll("_", " ");
const baseName = (path) => path.split("/").findLast(Boolean) ?? "";
const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share, digits = 0) => (Number.isFinite(share) ? `${(100 * share).toFixed(digits)}%` : "–");
const share = (part, whole) => `${(100 * part) / (whole || 1)}%`;
const counted = (count, noun) => `${shown(count)} ${noun}${count === 1 ? "" : "s"}`;

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SMALL = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

function shown(value) {
  if (typeof value === "string") return value;
  return value == null || Number.isNaN(value) ? "–" : (Math.abs(value) >= 100 ? WHOLE : SMALL).format(value);
}

function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return new Map([...counts].sort((a, b) => b[1] - a[1]));
}

function quantile(values, part) {
  const sorted = Float64Array.from(values).sort();
  const place = part * (sorted.length - 1);
  return (sorted[Math.floor(place)] + sorted[Math.ceil(place)]) / 2;
}

/** The least of 1, 2 or 5 times a power of ten that is at least `size`. */
function roundStep(size) {
  const power = 10 ** Math.floor(Math.log10(size));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step >= size);
}
