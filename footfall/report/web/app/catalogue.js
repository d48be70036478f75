// The catalogue, as report/columns.py wrote it. A clip is a row's number, and a column is loaded only as it is needed.
"use strict";

/** The index, with `columns` by name, `measurements` as a Map and `rows`. Set before the first page is drawn. */
let site;

class Column {
  /** Text is held as codes for `texts`. */
  texts = [null];
  #values;
  #loading = [];
  #loaded = [];

  constructor(described) {
    Object.assign(this, described);
  }

  /** Makes these rows ready for `at`, or else all. */
  load(rows) {
    const tiles = rows ? new Set(rows.map(tileOf)) : this.tiles.keys();
    return Promise.all([...tiles].map((tile) => (this.#loading[tile] ??= this.#read(tile))));
  }

  has(row) {
    return this.#loaded[tileOf(row)] === true;
  }

  /** A number, a text, or null. */
  at(row) {
    const value = this.#values[row];
    return this.isText ? this.texts[value] : Number.isNaN(value) ? null : value;
  }

  /** A test of rows, which tries each distinct text only once. */
  where(test) {
    const passing = this.isText && this.texts.map((text) => text !== null && test(text));
    return passing ? (row) => passing[this.#values[row]] : (row) => this.at(row) !== null && test(this.at(row));
  }

  async #read(tile) {
    const held = this.tiles[tile];
    const { bytes, texts } = typeof held === "string" ? await load(held) : held;
    const { buffer } = await unpackBytes(bytes);
    const values = texts
      ? new Uint32Array(new Uint16Array(buffer)).map((code) => code + this.texts.length)
      : new Float64Array(buffer);
    this.#values ??= new values.constructor(site.rows.length);
    this.#values.set(values, tile * site.tileRows);
    this.texts.push(...(texts ?? []));
    this.#loaded[tile] = true;
  }
}

const tileOf = (row) => Math.floor(row / site.tileRows);
const loadColumns = (columns, rows) => Promise.all(columns.map((column) => column?.load(rows)));

async function loadSite() {
  site = await load(`index.js?${Date.now()}`); // a server that says nothing of caching would leave an old one in use
  const byName = (columns) => columns.map((described) => [described.name, new Column(described)]);
  site.columns = Object.fromEntries(byName(site.columns));
  site.measurements = new Map(byName(site.measurements));
  site.rows = Array.from({ length: site.stats.clips }, (_, row) => row);
  site.gates.forEach((gate, index) =>
    Object.assign(gate, { index, column: site.measurements.get(measurementOf(gate)) }),
  );
}

let rowsById;

/** Gives a Map from each clip's id to its row. */
async function loadIds() {
  const ids = site.columns.clip_id;
  await ids.load();
  return (rowsById ??= new Map(site.rows.map((row) => [ids.at(row), row])));
}

/** One row as an object. Its measurements are then ready too. */
async function loadClip(row) {
  const own = Object.values(site.columns);
  await loadColumns([...own, ...site.measurements.values()], [row]);
  return { ...Object.fromEntries(own.map((column) => [column.name, column.at(row)])), row };
}
