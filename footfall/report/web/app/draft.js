// Changes that are being tried out, the verdicts that they would give, and the command that makes them real.
"use strict";

const [EXCLUDED, NEEDS_INGEST] = ["excluded", "needs_ingest"];

/** limits: by threshold. exclusions: true or false, by clip id. Both hold only what differs from the dataset. */
const draft = { limits: new Map(), exclusions: new Map(), changed: [], events: new EventTarget() };

const draftKey = () => JSON.stringify([site.path, site.state, site.gates.map((gate) => gate.limit)]);
const limitOf = (gate) => draft.limits.get(gate.threshold) ?? gate.limit;
const isFloor = (gate) => gate.threshold.startsWith("min_");
const measurementOf = (gate) => gate.threshold.slice(4);
const ruleOf = (gate) => `${isFloor(gate) ? "≥" : "≤"} ${limitOf(gate)}`;
const breaks = (gate, value) => value !== null && (isFloor(gate) ? value < limitOf(gate) : value > limitOf(gate));

/** A number; null if it is not measured; NaN if the gate is not for this clip. */
const readingOf = (gate, clip) => (clip.gateRow === undefined ? NaN : gate.readings[clip.gateRow]);

/** As `failed_gates` in pipeline/gates.py: those of the first round that fails, or null if one is not measured. */
function failedGates(clip) {
  const failed = [];
  for (const gate of site.gates) {
    if (failed.length && gate.round !== failed[0].round) break;
    const value = readingOf(gate, clip);
    if (value === null) return null;
    if (breaks(gate, value)) failed.push(gate);
  }
  return failed;
}

function draftReasons(clip) {
  let reasons = clip.reasons.filter((reason) => reason !== EXCLUDED);
  if (draft.limits.size && clip.gateRow !== undefined) {
    const failed = failedGates(clip);
    if (failed?.length) reasons = [...new Set(failed.map((gate) => gate.reason))];
    else reasons = failed && clip.complete ? [] : [NEEDS_INGEST];
  }
  return (draft.exclusions.get(clip.clip_id) ?? clip.reasons.includes(EXCLUDED)) ? [...reasons, EXCLUDED] : reasons;
}

function setLimit(gate, limit) {
  if (limit === gate.limit) draft.limits.delete(gate.threshold);
  else draft.limits.set(gate.threshold, limit);
  applyDraft();
}

function toggleExclusion(clip) {
  if (!draft.exclusions.delete(clip.clip_id)) draft.exclusions.set(clip.clip_id, !clip.reasons.includes(EXCLUDED));
  applyDraft();
}

function startDraft(limits, exclusions) {
  Object.assign(draft, { limits: new Map(limits), exclusions: new Map(exclusions) });
  applyDraft();
}

/** A draft outlasts a reload, but not a change to the dataset. */
function restoreDraft() {
  startDraft(...JSON.parse(sessionStorage.getItem(draftKey()) ?? "[]"));
}

/** Gives every clip `verdict`: its reasons under the draft. */
function applyDraft() {
  for (const clip of site.clips) clip.verdict = draftReasons(clip);
  draft.changed = site.clips.filter((clip) => String(clip.verdict) !== String(clip.reasons));
  sessionStorage.setItem(draftKey(), JSON.stringify([[...draft.limits], [...draft.exclusions]]));
  drawDraft();
  draft.events.dispatchEvent(new Event("change"));
}

/** Runs now, and after each change until the page is left. */
function followDraft(signal, draw) {
  draft.events.addEventListener("change", draw, { signal });
  draw();
}

/** For a POSIX shell. Control codes are spelt out, since a terminal would act on them as they are pasted. */
function quoted(word) {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  const spelt = (code) => `'$'\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}''`;
  return `'${word.replaceAll("'", "'\\''").replace(/\p{Cc}/gu, spelt)}'`;
}

function judgeCommand() {
  const limits = [...draft.limits].map(([name, limit]) => `--${name.replaceAll("_", "-")}=${limit}`);
  const clips = [...draft.exclusions].map(([id, excluded]) => `--${excluded ? "exclude" : "include"}=${quoted(id)}`);
  return ["footfall judge", quoted(site.path), ...limits, ...clips].join(" ");
}

function drawDraft() {
  const footer = document.querySelector("footer");
  footer.hidden = !draft.limits.size && !draft.exclusions.size;
  const kept = site.clips.filter((clip) => !clip.verdict.length).length;
  const waiting = draft.changed.filter((clip) => String(clip.verdict) === NEEDS_INGEST).length;
  const copy = el("button.primary", "Copy");
  copy.onclick = () => navigator.clipboard.writeText(judgeCommand()).then(() => fill(copy, "Copied"));
  fill(
    footer,
    el(
      "div",
      el("strong", `${shown(site.stats.kept)} → ${shown(kept)} kept`),
      el(
        "a",
        { href: address("clips", { verdict: "~changed" }) },
        `${counted(draft.changed.length, "verdict")} would change`,
      ),
      waiting > 0 && el("span.note", `${shown(waiting)} would need ingest`),
    ),
    el("code", { title: "Nothing changes until you run this" }, judgeCommand()),
    copy,
    el("button", { onclick: () => startDraft() }, "Discard"),
  );
}
