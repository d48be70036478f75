// Trying other thresholds.
"use strict";

const GATE_BINS = 40;
const MOST_CHANGES_LISTED = 12;

function gatesPage(_, signal) {
  const effect = el("div.effect");
  followDraft(signal, () => {
    const changes = draft.changed
      .slice(0, MOST_CHANGES_LISTED)
      .map((clip) => [clipLink(clip), `${shown(clip.start_s)} s`, chips(clip.verdict)]);
    fill(
      effect,
      card(
        "With these thresholds",
        "Nothing changes until you run the command that appears below.",
        funnel((clip) => clip.verdict),
      ),
      changes.length > 0 &&
        card(`${counted(draft.changed.length, "verdict")} would change`, null, table(null, changes)),
    );
  });
  const thresholds = [...new Set(site.gates.map((gate) => gate.threshold))];
  const cards = thresholds.map((name) =>
    gateCard(
      site.gates.filter((gate) => gate.threshold === name),
      signal,
    ),
  );
  return el("div.page.beside", effect, el("div.cards.small", cards));
}

/** gates: those that share one threshold. */
function gateCard(gates, signal) {
  const [gate, values] = [gates[0], numbers(gates.flatMap((each) => each.readings))];
  if (!values.length) return null;
  const step = roundStep(Math.max(1.5 * gate.limit, quantile(values, 0.9), 1e-6) / GATE_BINS);
  const counts = binned(values, step, GATE_BINS);
  const oninput = ({ target }) => target.validity.valid && setLimit(gate, target.valueAsNumber);
  const ariaLabel = gate.threshold;
  const slider = el("input", {
    type: "range",
    min: 0,
    max: step * GATE_BINS,
    step: +(step / 2).toPrecision(3),
    ariaLabel,
    oninput,
  });
  const number = el("input", { type: "number", min: 0, max: 1e9, step: "any", required: true, ariaLabel, oninput });
  const [chart, failing] = [el("div"), el("span.note")];
  let drawn;
  followDraft(signal, () => {
    if (drawn === limitOf(gate)) return;
    slider.value = drawn = limitOf(gate);
    if (number.valueAsNumber !== drawn) number.value = drawn;
    const bad = values.filter((value) => breaks(gate, value));
    const marks = [{ at: drawn, tone: "ours" }];
    fill(chart, histogram({ counts, step, bad: binned(bad, step, GATE_BINS), marks }));
    fill(failing, `${shown(bad.length)} of ${shown(values.length)} beyond it`);
  });
  const rule = el("label", isFloor(gate) ? "at least" : "at most", number);
  return card(measurementOf(gate), gate.meaning, chart, slider, el("div.row", rule, failing));
}
