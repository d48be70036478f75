// Trying other thresholds.
"use strict";

const GATE_BINS = 40;
const SAMPLED = 2000; // values, by which a histogram's range is chosen
const MOST_CHANGES_LISTED = 12;

async function gatesPage(_, signal) {
  await loadColumns([site.columns.complete, ...gateColumns()]);
  if (signal.aborted) return null;
  const [totals, changes] = [el("div"), el("div")];
  followDraft(signal, async () => {
    const note = "Nothing changes until you run the command that appears below.";
    fill(totals, card("With these thresholds", note, funnel(draft.verdicts)));
    const [{ changed }, listed] = [draft, draft.changed.slice(0, MOST_CHANGES_LISTED)];
    await loadColumns(linkColumns(), listed);
    if (changed !== draft.changed) return;
    const rows = listed.map((row) => [clipLink(row), chips(draft.verdicts[row])]);
    fill(
      changes,
      rows.length > 0 && card(`${counted(changed.length, "verdict")} would change`, null, table(null, rows)),
    );
  });
  const cards = [...Map.groupBy(site.gates, (gate) => gate.threshold).values()].map((gates) => gateCard(gates, signal));
  const page = el("div.page.beside", el("div.cards.small", cards), el("div.effect", totals, changes));
  // If the page got shorter during a drag, it would scroll, and take the slider away from the pointer.
  page.onpointerdown = () => (page.style.minHeight = `${main.scrollTop + innerHeight}px`);
  return page;
}

/** gates: those that share one threshold. */
function gateCard(gates, signal) {
  const [gate] = gates;
  const isRead = site.columns.gating.where((signs) => gates.some(({ index }) => signs[index] === "+"));
  const values = new Float64Array(site.rows.filter(isRead).map((row) => gate.column.at(row)));
  if (!values.length) return null;
  const stride = Math.ceil(values.length / SAMPLED);
  const sample = Array.from({ length: values.length / stride }, (_, index) => values[index * stride]);
  const usual = quantile(numbers(sample), 0.9) || 0;
  const step = roundStep(Math.max(1.5 * gate.limit, usual, 1e-6) / GATE_BINS);
  const counts = binned(values, step, GATE_BINS);

  const ariaLabel = gate.threshold;
  const oninput = ({ target }) => setLimit(gate, target.validity.valid ? target.valueAsNumber : gate.limit);
  const range = { min: 0, max: step * GATE_BINS, step: +(step / 2).toPrecision(3) };
  const slider = el("input", { type: "range", ...range, ariaLabel, oninput });
  const bounds = { min: gate.least, max: gate.most, step: "any", required: true };
  const number = el("input", { type: "number", ...bounds, ariaLabel, oninput });
  const reset = el("button", { ariaLabel: `Reset ${ariaLabel}`, onclick: () => setLimit(gate, gate.limit) }, "Reset");
  const [chart, failing] = [el("div"), el("p.note.brief")];
  let drawn;

  function draw() {
    const isHalfTyped = document.activeElement === number && !number.validity.valid && limitOf(gate) === gate.limit;
    if (!isHalfTyped && number.valueAsNumber !== limitOf(gate)) number.value = limitOf(gate);
    if (drawn === limitOf(gate)) return;
    slider.value = drawn = limitOf(gate);
    reset.ariaDisabled = drawn === gate.limit;
    const floor = isFloor(gate);
    const bad = values.filter((value) => isBeyond(value, drawn, floor));
    const marks = [{ at: drawn, tone: "ours" }];
    fill(chart, histogram({ counts, step, bad: binned(bad, step, GATE_BINS), marks }));
    fill(failing, `${shown(bad.length)} of ${shown(values.length)} beyond it. The dataset has ${gate.limit}.`);
  }

  number.onblur = draw;
  followDraft(signal, draw);
  const rule = el("label", isFloor(gate) ? "at least" : "at most", number);
  return card(measurementOf(gate), gate.meaning, chart, slider, el("div.row", rule, reset), failing);
}
