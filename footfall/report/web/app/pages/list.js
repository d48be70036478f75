// The list of clips. Only the cells in sight are loaded, and only the rows in sight are drawn.
"use strict";

const ROW_PX = 36;
const SPARE_ROWS = 2; // on either side, so that the Tab key always finds a next one

/** How far the list was scrolled under which address, for coming back from a clip. */
const listing = { address: "", scrolled: 0 };

async function listPage(query, signal) {
  const filter = filterOf(query);
  const columns = clipColumns(filter);
  const [head, body] = [el("div.line.head", { role: "row" }), el("div.lines")];
  const [total, hint] = [el("span.note.total"), el("p.hint", { role: "status" })];
  const scroller = el("div.card.list", { role: "table", ariaLabel: "Clips", tabIndex: 0 }, head, body);
  scroller.style.setProperty("--columns", columns.map(({ width }) => `${width}px`).join(" "));
  const start = address("clips", filter) === listing.address ? listing.scrolled : 0;
  let [chosen, latest] = [[], null];

  function change(values) {
    history.replaceState(null, "", address("clips", Object.assign(filter, values)));
    scroller.scrollTop = 0;
    refresh();
  }

  async function choose() {
    rememberFilter(filter);
    const turn = (latest = Symbol());
    scroller.ariaBusy = true;
    const found = await chooseClips(filter);
    if (turn !== latest || signal.aborted) return;
    chosen = found.rows;
    stepped = { key: address("clips", filter), rows: chosen };
    body.style.height = `${chosen.length * ROW_PX}px`;
    fill(total, `${shown(chosen.length)} of ${counted(site.rows.length, "clip")}`);
    fill(hint, found.hint);
    fill(head, columns.map(heading));
    await drawRows();
    if (turn === latest) scroller.ariaBusy = false;
  }

  function heading({ name, gates = [] }) {
    const arrow = filter.sort === `+${name}` ? " ↑" : filter.sort === `-${name}` ? " ↓" : "";
    const onclick = () => change({ sort: `${arrow === " ↑" ? "-" : "+"}${name}` });
    return el("button", { name, onclick }, name + arrow, el("small", [...new Set(gates.map(ruleOf))].join(", ")));
  }

  /** Draws what there is at once, and again when the rest has come. */
  async function drawRows() {
    Object.assign(listing, { address: address("clips", filter), scrolled: scroller.scrollTop });
    const first = Math.max(Math.floor(scroller.scrollTop / ROW_PX) - SPARE_ROWS, 0);
    const rows = chosen.slice(first, first + Math.ceil(innerHeight / ROW_PX) + 2 * SPARE_ROWS);
    const lines = rows.map((row, index) => clipRow(row, columns, (first + index) * ROW_PX));
    fill(body, lines);
    const needs = (row) => inSight(columns, scroller.scrollLeft).flatMap((each) => each.needs(row));
    const lacking = rows.flatMap((row) => needs(row).map((column) => isLacking(column, row) && column.load([row])));
    if (!lacking.some(Boolean)) return;
    await Promise.all(lacking);
    if (!signal.aborted) await drawRows();
  }

  const refresh = () => choose().catch(showError);
  scroller.onscroll = () => drawRows().catch(showError);
  const search = el("input", { type: "search", ariaLabel: "Search", value: filter.search ?? "" });
  search.placeholder = "Search, or compare: tracks > 20";
  search.oninput = () => change({ search: search.value });
  await choose();
  const labels = [...VERDICT_GROUPS].map(([value, [label]]) => [value, label]);
  const reasons = [...reasonsInUse(), EXCLUDED, filter.verdict].filter((each) => each && !VERDICT_GROUPS.has(each));
  const verdicts = [...labels, ...[...new Set(reasons)].map((each) => [each, words(each)])];
  const splits = [...new Set(["", ...site.columns.split.texts.slice(1), filter.split ?? ""])];

  draft.events.addEventListener("change", refresh, { signal });
  addEventListener("resize", scroller.onscroll, { signal });
  requestAnimationFrame(() => (scroller.scrollTop = start));
  const controls = [
    search,
    select("Verdict", verdicts, filter.verdict ?? "", (verdict) => change({ verdict })),
    select(
      "Split",
      splits.map((split) => [split, split || "every split"]),
      filter.split ?? "",
      (split) => change({ split }),
    ),
  ];
  return el("div.page.tall", el("div.row", controls, total), hint, scroller);
}

const isLacking = (column, row) => column !== undefined && !column.has(row);

/** The first stays in sight as the others scroll. */
function inSight(columns, scrolled) {
  let right = 0;
  return columns.filter(({ width }, index) => {
    right += width;
    return index === 0 || (right > scrolled && right - width < scrolled + innerWidth);
  });
}

function clipRow(row, columns, top) {
  const isReady = ({ needs }) => !needs(row).some((column) => isLacking(column, row));
  const cells = columns.map((each) => el("div", { role: "cell" }, isReady(each) && each.cell(row)));
  const onclick = ({ target }) => target.closest("a") || cells[0].querySelector("a")?.click();
  return el("div.line", { role: "row", onclick, style: { top: `${top}px` } }, cells);
}
