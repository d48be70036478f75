// The columns of the list of clips, and choosing and ordering clips by them.
"use strict";

const clipLink = (clip) => el("a", { href: address("clip", { id: clip.clip_id }), title: clip.name }, clip.name);

/** Each has a `name` and a `value` of a clip. It may have a `width`, a `cell` to draw it, and `gates` that read it. */
function clipColumns() {
  const own = (name) => ({ name, value: (clip) => clip[name] });
  const measurement = (name) => ({
    name,
    value: (clip) => measured(clip, name),
    gates: site.gates.filter((gate) => measurementOf(gate) === name),
  });
  const verdict = { value: (clip) => String(clip.verdict), cell: (clip) => [chips(clip.verdict), why(clip)] };
  const columns = [
    { name: "name", width: 240, value: (clip) => clip.name, cell: clipLink },
    own("start_s"),
    { name: "verdict", width: site.gated.length ? 350 : 150, ...verdict },
    ...["split", "tracks"].map(own),
    ...[...new Set([...site.gates.map(measurementOf), ...site.measurements.keys()])].map(measurement),
    ...["mean_people", "walked_m", "frames", "origin", "city", "licence"].map(own),
    { ...own("clip_id"), width: 260 },
  ];
  return columns.filter((column, index) => index < 3 || site.clips.some((clip) => column.value(clip) !== null));
}

function why(clip) {
  const reading = (gate) =>
    `${measurementOf(gate)} ${shown(readingOf(gate, clip))} ${isFloor(gate) ? "<" : ">"} ${limitOf(gate)}`;
  return el("span.note", (failedGates(clip) ?? []).map(reading).join(", "));
}

/** The groups of verdicts have a mark, so that they cannot be taken for a reason of the user's own. */
const VERDICT_GROUPS = new Map([
  ["", ["every verdict", () => true]],
  ["~kept", ["kept", (clip) => !clip.verdict.length]],
  ["~rejected", ["rejected", (clip) => clip.verdict.length > 0]],
  ["~changed", ["changed by the draft", (clip) => String(clip.verdict) !== String(clip.reasons)]],
  ["~filmed", ["with a copy of the video", (clip) => clip.film]],
]);

/** A word of the search: a comparison such as `tracks>20`, or text to find in the clip's names and labels. */
function searchTest(word, columns) {
  const [, name, sign, number] = word.match(/^(\w+)(<=|>=|<|>|=)(-?[\d.]+)$/) ?? [];
  const column = columns.find((each) => each.name.toLowerCase() === name);
  if (column) {
    const allowed = (value) => sign.includes(value < +number ? "<" : value > +number ? ">" : "=");
    return (clip) => Number.isFinite(column.value(clip)) && allowed(column.value(clip));
  }
  const values = (clip) => [clip.source, ...columns.map(({ value }) => value(clip))];
  const text = (clip) => values(clip).filter((value) => typeof value === "string");
  return (clip) => (clip.text ??= text(clip).join("\n").toLowerCase()).includes(word);
}

/** query: `search`, `verdict`, `split`, and `sort`, a column's name after "+" or "-". Missing values come last. */
function chooseClips(query, columns) {
  const { search = "", verdict = "", split = "", sort = "" } = query;
  const tests = [
    VERDICT_GROUPS.get(verdict)?.[1] ?? ((clip) => clip.verdict.includes(verdict)),
    (clip) => !split || clip.split === split,
    ...search
      .toLowerCase()
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => searchTest(word, columns)),
  ];
  const clips = site.clips.filter((clip) => tests.every((test) => test(clip)));
  const column = columns.find(({ name }) => name === sort.slice(1));
  if (!column) return clips;
  const [keys, sign] = [site.clips.map(column.value), sort[0] === "-" ? -1 : 1];
  const missing = (key) => key === null || Number.isNaN(key);
  const order = (a, b) => missing(a) - missing(b) || sign * ((a > b) - (a < b));
  return clips.sort((a, b) => order(keys[a.row], keys[b.row]));
}
