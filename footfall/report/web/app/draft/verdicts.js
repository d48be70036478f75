// Judging as pipeline/gates/verdicts.py does, and saying why in true sentences.
"use strict";

const [EXCLUDED, NEEDS_INGEST, TOO_SHORT] = ["excluded", "needs_ingest", "too_short"];

const isFloor = (gate) => gate.threshold.startsWith("min_");
const measurementOf = (gate) => gate.threshold.slice(4);
const ruleOf = (gate) => `${isFloor(gate) ? "at least" : "at most"} ${limitOf(gate)}`;
const isBeyond = (value, limit, floor) => value !== null && (floor ? value < limit : value > limit);
const breaks = (gate, value) => isBeyond(value, limitOf(gate), isFloor(gate));
const gateColumns = (gates = site.gates) => [site.columns.gating, ...gates.map((gate) => gate.column)];

const VERDICTS = new Map();

/** A verdict is a list of reasons. Equal ones are one object, so that clips share it and `===` compares them. */
function verdictOf(reasons) {
  const key = JSON.stringify(reasons);
  return VERDICTS.get(key) ?? VERDICTS.set(key, reasons).get(key);
}

/** Gives each row's verdict as the dataset has it. */
async function loadVerdicts() {
  const { reasons } = site.columns;
  await reasons.load();
  const parsed = new Map(reasons.texts.map((text) => [text, text && verdictOf(JSON.parse(text))]));
  return site.rows.map((row) => parsed.get(reasons.at(row)));
}

/** A number; null if it is not measured; NaN if the gate is not for this clip. */
function readingOf(gate, row) {
  const sign = site.columns.gating.at(row)?.[gate.index];
  return sign === "+" ? gate.column.at(row) : sign === "?" ? null : NaN;
}

/** Each row's verdict as `footfall judge` would give it under the draft's thresholds. */
function judgeAll(stored) {
  const rules = site.gates.map((gate) => ({ gate, limit: limitOf(gate), floor: isFloor(gate) }));
  const rounds = [...Map.groupBy(rules, ({ gate }) => gate.round).values()];
  const kept = verdictOf([]);
  function reasonsOf(row) {
    for (const round of rounds) {
      let failed = kept;
      for (const { gate, limit, floor } of round) {
        const value = readingOf(gate, row);
        if (value === null) return [NEEDS_INGEST];
        if (isBeyond(value, limit, floor) && !failed.includes(gate.reason)) failed = [...failed, gate.reason];
      }
      if (failed !== kept) return failed;
    }
    return site.columns.complete.at(row) ? kept : [NEEDS_INGEST];
  }
  return stored.map((verdict, row) => {
    if (site.columns.gating.at(row) === null) return verdict;
    const reasons = reasonsOf(row);
    const isSame = reasons.length === verdict.length && reasons.every((reason, index) => reason === verdict[index]);
    return isSame ? verdict : withExclusion(reasons, verdict.includes(EXCLUDED));
  });
}

function withExclusion(reasons, excluded) {
  return verdictOf([...reasons.filter((reason) => reason !== EXCLUDED), ...(excluded ? [EXCLUDED] : [])]);
}

/** With as many digits as keep it on its own side of each gate's limit. */
function shownAgainst(value, gates) {
  if (!Number.isFinite(value)) return shown(value);
  const isFair = (near) => gates.every((gate) => Math.sign(near - limitOf(gate)) === Math.sign(value - limitOf(gate)));
  if (isFair(+shown(value).replaceAll(",", ""))) return shown(value);
  let digits = 4;
  while (!isFair(+value.toPrecision(digits))) digits++;
  return String(+value.toPrecision(digits));
}

/** The gates that a row's verdict names. */
const blamedGates = (row) => site.gates.filter((gate) => draft.verdicts[row].includes(gate.reason));

function why(row) {
  const failed = blamedGates(row).filter((gate) => breaks(gate, readingOf(gate, row)));
  const sentence = (gate) =>
    [measurementOf(gate), shownAgainst(readingOf(gate, row), [gate]), isFloor(gate) ? "<" : ">", limitOf(gate)].join(
      " ",
    );
  return failed.map(sentence).join(", ");
}
