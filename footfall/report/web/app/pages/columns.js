// The columns of the list of clips.
"use strict";

const linkColumns = () => [site.columns.clip_id, site.columns.name];

/** If the name is too long its middle gives way, since its end tells two clips of one video apart. */
function clipLink(row, filter = {}) {
  const [id, name] = linkColumns().map((column) => column.at(row));
  const [, start, end] = name.match(/^(.*?)(.{0,10})$/su);
  const link = { href: address("clip", { id, ...filter }), title: name, ariaLabel: name };
  return el("a.name", link, el("span", start), el("span", end));
}

/**
 * Each has a `name`, a `width`, the columns that it `needs` for a row, and a `cell` to draw from those. It has the
 * catalogue's `column`, unless it is the verdict.
 */
function clipColumns(filter = {}) {
  const plain = (column) => {
    const gates = site.gates.filter((gate) => gate.column === column);
    const cell = (row) => {
      const failing = gates.some((gate) => breaks(gate, readingOf(gate, row)));
      return el(failing ? "span.failing" : "span", failing && "✗ ", shownAgainst(column.at(row), gates));
    };
    const width = Math.max(column.isText ? 130 : 92, 8 * column.name.length + 32, gates.length && 120 * gates.length);
    return { name: column.name, column, gates, width, cell, needs: () => [column, site.columns.gating] };
  };
  const own = (name) => plain(site.columns[name]);
  const verdict = {
    name: "verdict",
    width: site.gates.length ? 400 : 170,
    needs: (row) => gateColumns(blamedGates(row)),
    cell: (row) => [chips(draft.verdicts[row]), el("span.note", why(row))],
  };
  const width = clamp(8 * site.longestName + 24, 120, 320);
  const measured = new Set([...site.gates.map((gate) => gate.column), ...site.measurements.values()]);
  const others = [
    { ...own("title"), width: 260 },
    ...["start_s", "split", "tracks"].map(own),
    ...[...measured].filter(Boolean).map(plain),
    ...["mean_people", "walked_m", "frames", "origin", "city", "licence"].map(own),
    { ...own("clip_id"), width: 260 },
  ];
  return [
    { ...own("name"), width, needs: linkColumns, cell: (row) => clipLink(row, filter) },
    verdict,
    ...others.filter(({ column }) => !column.isEmpty),
  ];
}
