// Changes that are being tried out. All tabs share one draft of a dataset, until it is applied or discarded.
"use strict";

/**
 * entries: {value, built} under `limit:NAME` or `clip:ID`, with the build of the site that each was made in. One that
 *   is moved back stays until the next build, since its command may have been run meanwhile.
 * stored, verdicts: each row's verdict in the dataset, and under the draft. changed: the rows where those differ.
 * isShown: whether there is a command to run.
 */
const draft = { entries: new Map(), copied: false, isShown: false, changed: [], events: new EventTarget() };

const draftKey = () => `footfall draft of ${site.path}`;
const limitOf = (gate) => draft.entries.get(`limit:${gate.threshold}`)?.value ?? gate.limit;

/** Pairs of a name and a value. */
function entriesOf(kind) {
  const own = [...draft.entries].filter(([key]) => key.startsWith(`${kind}:`));
  return own.map(([key, { value }]) => [key.slice(kind.length + 1), value]);
}

function setLimit(gate, value) {
  if (value !== limitOf(gate))
    editDraft(() => draft.entries.set(`limit:${gate.threshold}`, { value, built: site.built }));
}

function toggleExclusion({ clip_id, row }) {
  const key = `clip:${clip_id}`;
  editDraft(() => {
    const value = !(draft.entries.get(key)?.value ?? draft.stored[row].includes(EXCLUDED));
    draft.entries.set(key, { value, built: site.built });
  });
}

/** Thresholds go back as if by hand. Exclusions are forgotten, so that no later command undoes those that were run. */
function discardDraft() {
  editDraft(() => {
    const touched = site.gates.filter((gate) => draft.entries.has(`limit:${gate.threshold}`));
    const entries = touched.map((gate) => [`limit:${gate.threshold}`, { value: gate.limit, built: site.built }]);
    Object.assign(draft, { entries: new Map(entries), copied: false });
  });
}

function readDraft() {
  const { entries = [], copied = false } = JSON.parse(localStorage.getItem(draftKey()) ?? "{}");
  Object.assign(draft, { entries: new Map(entries), copied });
}

function editDraft(edit) {
  readDraft();
  edit();
  localStorage.setItem(draftKey(), JSON.stringify({ entries: [...draft.entries], copied: draft.copied }));
  return applyDraft().catch(showError);
}

/** What the dataset has for each key of the draft. It is undefined for a clip or a gate that is gone. */
async function loadPresent() {
  const rows = entriesOf("clip").length ? await loadIds() : new Map();
  const limits = new Map(site.gates.map((gate) => [`limit:${gate.threshold}`, gate.limit]));
  return (key) => limits.get(key) ?? draft.stored[rows.get(key.slice("clip:".length))]?.includes(EXCLUDED);
}

/** Leaves out whatever a later build has shown to be applied, or changed in another way. */
async function restoreDraft() {
  draft.stored = await loadVerdicts();
  addEventListener("storage", ({ key }) => {
    if (key !== draftKey()) return;
    readDraft();
    applyDraft().catch(showError);
  });
  readDraft();
  if (!draft.entries.size) return applyDraft();
  const [present, { times }] = await Promise.all([loadPresent(), load(site.changes)]);
  const changedAt = new Map(times);
  return editDraft(() => {
    for (const [key, { value, built }] of draft.entries) {
      const isSettled = changedAt.get(key) > built || [value, undefined].includes(present(key));
      if (built < site.built && isSettled) draft.entries.delete(key);
    }
    draft.copied &&= draft.entries.size > 0;
  });
}

let latestApplied;

async function applyDraft() {
  const turn = (latestApplied = Symbol());
  const present = await loadPresent();
  const isShown = draft.copied || [...draft.entries].some(([key, { value }]) => value !== (present(key) ?? value));
  // The command judges every clip again, even if it only excludes one.
  if (isShown) await loadColumns([site.columns.complete, ...gateColumns()]);
  if (turn !== latestApplied && draft.verdicts) return;
  const verdicts = isShown ? judgeAll(draft.stored) : draft.stored;
  for (const [id, excluded] of isShown ? entriesOf("clip") : []) {
    const row = rowsById?.get(id);
    if (row !== undefined) verdicts[row] = withExclusion(verdicts[row], excluded);
  }
  Object.assign(draft, { isShown, verdicts, changed: site.rows.filter((row) => verdicts[row] !== draft.stored[row]) });
  drawDraft();
  draft.events.dispatchEvent(new Event("change"));
}

/** Runs now, and after each change until the page is left. */
function followDraft(signal, draw) {
  draft.events.addEventListener("change", draw, { signal });
  draw();
}
