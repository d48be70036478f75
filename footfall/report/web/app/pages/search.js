// Choosing and ordering clips by a filter: `search`, `verdict`, `split`, and `sort`, a column's name after + or -.
"use strict";

/** The groups of verdicts have a mark, so that they cannot be taken for a reason of the user's own. */
const VERDICT_GROUPS = new Map([
  ["", ["every verdict", () => true]],
  ["~kept", ["kept", (row) => !draft.verdicts[row].length]],
  ["~rejected", ["rejected", (row) => draft.verdicts[row].length > 0]],
  ["~changed", ["changed by the draft", (row) => draft.verdicts[row] !== draft.stored[row]]],
  ["~filmed", ["with a copy of the video", (row) => site.columns.film.at(row) !== null]],
]);
const SEARCHED = ["name", "title", "source", "clip_id", "split", "origin", "city", "licence"];
const TERM = /(\w+)\s*(<=|>=|!=|==|<|>|=|≤|≥)\s*(?:"([^"]*)"?|(\S*))|"([^"]*)"?|(\S+)/g;
const SIGNS = { "≤": "<=", "≥": ">=", "==": "=", "!=": "<>" };
const EXAMPLES = 'Try plaza, kept, split=train, city="New York" or tracks > 20.';

const filterOf = ({ search, verdict, split, sort }) => ({ search, verdict, split, sort });
const filterKey = () => `footfall filter of ${site.path}`;

/** So that the tab of clips leads back to it. */
function rememberFilter(filter) {
  sessionStorage.setItem(filterKey(), JSON.stringify(filter));
  document.querySelector("nav .clips").href = address("clips", filter);
}

const verdictTest = (name) => VERDICT_GROUPS.get(name)?.[1] ?? ((row) => draft.verdicts[row].includes(name));
const reasonsInUse = () => [...tally([...new Set([...draft.verdicts, ...draft.stored])].flat()).keys()];

/** The test for a word that is the name of a verdict, or else undefined. */
function namedVerdict(word) {
  const reasons = [EXCLUDED, NEEDS_INGEST, TOO_SHORT, ...site.gates.map((gate) => gate.reason), ...reasonsInUse()];
  const reason = reasons.find((each) => words(each.toLowerCase()) === words(word));
  const name = ["kept", "rejected", "changed"].includes(word) ? `~${word}` : word === "accepted" ? "~kept" : reason;
  return name && verdictTest(name);
}

async function textTest(text) {
  const all = [...SEARCHED.map((name) => site.columns[name]), ...site.measurements.values()];
  const columns = all.filter((column) => column.isText && !column.isEmpty);
  await loadColumns(columns);
  const holds = (value) => value.toLowerCase().includes(text);
  const reasons = reasonsInUse().filter((reason) => holds(reason) || holds(words(reason)));
  const tests = [...columns.map((column) => column.where(holds)), ...reasons.map(verdictTest)];
  return (row) => tests.some((test) => test(row));
}

/** Gives a test of rows, or a sentence that says why there is none. */
async function comparison(name, sign, text) {
  const { source, end_s } = site.columns;
  const named = [...clipColumns(), ...[source, end_s].map((column) => ({ name: column.name, column }))];
  const { column, name: found } = named.find((each) => each.name.toLowerCase() === name) ?? {};
  if (!found) return `No column is called ${name}. ${EXAMPLES}`;
  if (!text) return `Give ${name} a value to compare with.`;
  if (!column || column.isText) {
    if (!["=", "<>"].includes(sign)) return `${name} is text: compare it by = or !=.`;
    await column?.load();
    const equal = column ? column.where((value) => value.toLowerCase() === text) : namedVerdict(text);
    if (!equal) return `No verdict is called ${text}.`;
    return (row) => equal(row) === (sign === "=");
  }
  const number = Number(text);
  if (Number.isNaN(number)) return `${name} is a number, and ${text} is not.`;
  await column.load();
  return column.where((value) => sign.includes(value < number ? "<" : value > number ? ">" : "="));
}

/** Gives the tests of all its terms, and hints. What fails as a comparison may be part of a URL, so it is text. */
async function searchTests(search) {
  const [tests, hints] = [[], []];
  for (const [whole, name, sign, inQuotes, value, phrase, word] of search.toLowerCase().matchAll(TERM)) {
    const found = name ? await comparison(name, SIGNS[sign] ?? sign, inQuotes ?? value) : word && namedVerdict(word);
    if (typeof found === "string") hints.push(found);
    tests.push(typeof found === "function" ? found : await textTest(phrase ?? whole));
  }
  return { tests, hints };
}

/** Gives the `rows`, and a `hint` if there are none. Missing values come last. */
async function chooseClips({ search = "", verdict = "", split = "", sort = "" }) {
  const order = clipColumns().find(({ name }) => name === sort.slice(1));
  await loadColumns([order?.column, site.columns.film, site.columns.split]);
  const { tests, hints } = await searchTests(search);
  tests.push(verdictTest(verdict), (row) => !split || site.columns.split.at(row) === split);
  const rows = site.rows.filter((row) => tests.every((test) => test(row)));
  if (order) {
    const keys = order.column ? site.rows.map((row) => order.column.at(row)) : draft.verdicts.map(String);
    const sign = sort[0] === "-" ? -1 : 1;
    const before = (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b));
    rows.sort((a, b) => before(keys[a], keys[b]));
  }
  return { rows, hint: rows.length ? "" : (hints[0] ?? `No clip matches. ${search ? EXAMPLES : ""}`) };
}
