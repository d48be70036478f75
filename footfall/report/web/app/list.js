// The list of clips. Only the rows in sight are drawn.
"use strict";

const ROW_PX = 36;

/** The list as it was last seen, which the player steps through and goes back to. */
const listing = { clips: null, address: address("clips"), scrolled: 0 };

function listPage(query, signal) {
  const columns = clipColumns();
  const [head, body, total] = [el("div.line.head", { role: "row" }), el("div.lines"), el("span.note.total")];
  const scroller = el("div.card.list", { role: "table", tabIndex: 0, onscroll: drawRows }, head, body);
  const widths = columns.map(({ name, width }) => `${width ?? Math.max(92, 8 * name.length + 32)}px`);
  scroller.style.setProperty("--columns", widths.join(" "));
  const start = address("clips", query) === listing.address ? listing.scrolled : 0;

  function change(values) {
    history.replaceState(null, "", address("clips", Object.assign(query, values)));
    scroller.scrollTop = 0;
    choose();
  }

  function choose() {
    Object.assign(listing, { clips: chooseClips(query, columns), address: address("clips", query) });
    body.style.height = `${listing.clips.length * ROW_PX}px`;
    fill(total, `${shown(listing.clips.length)} of ${counted(site.clips.length, "clip")}`);
    fill(head, columns.map(heading));
    drawRows();
  }

  function heading({ name, gates = [] }) {
    const arrow = query.sort === `+${name}` ? " ↑" : query.sort === `-${name}` ? " ↓" : "";
    const onclick = () => change({ sort: `${arrow === " ↑" ? "-" : "+"}${name}` });
    return el("button", { onclick }, name + arrow, el("small", [...new Set(gates.map(ruleOf))].join(", ")));
  }

  function drawRows() {
    const first = Math.floor((listing.scrolled = scroller.scrollTop) / ROW_PX);
    const clips = listing.clips.slice(first, first + Math.ceil(innerHeight / ROW_PX));
    fill(
      body,
      clips.map((clip, index) => clipRow(clip, columns, (first + index) * ROW_PX)),
    );
  }

  const search = el("input", { type: "search", ariaLabel: "Search", value: query.search ?? "" });
  search.placeholder = "Search names and labels, or compare: tracks>20";
  search.oninput = () => change({ search: search.value });
  const reasons = [...tally(site.clips.flatMap((clip) => [...new Set([...clip.verdict, ...clip.reasons])])).keys()];
  const verdicts = [
    ...[...VERDICT_GROUPS].map(([value, [label]]) => [value, label]),
    ...reasons.map((each) => [each, words(each)]),
  ];
  const splits = [["", "every split"], ...[...new Set(site.columns.split)].map((split) => [split, split])];

  followDraft(signal, choose);
  addEventListener("resize", drawRows, { signal });
  requestAnimationFrame(() => (scroller.scrollTop = start));
  return el(
    "div.page.tall",
    el(
      "div.row",
      search,
      select("Verdict", verdicts, query.verdict ?? "", (verdict) => change({ verdict })),
      select("Split", splits, query.split ?? "", (split) => change({ split })),
      total,
    ),
    scroller,
  );
}

function clipRow(clip, columns, top) {
  const cells = columns.map(({ value, cell, gates = [] }) => {
    const failing = gates.some((gate) => breaks(gate, readingOf(gate, clip)));
    return el(failing ? "div.failing" : "div", { role: "cell" }, cell ? cell(clip) : shown(value(clip)));
  });
  const onclick = ({ target }) => target.closest("a") || (location.hash = address("clip", { id: clip.clip_id }));
  return el("div.line", { role: "row", onclick, style: { top: `${top}px` } }, cells);
}
