// Bars and histograms.
"use strict";

/** How many values fall in each of `bins` steps from 0. The outer bins take all that lies beyond them. */
function binned(values, step, bins) {
  const counts = Array(bins).fill(0);
  for (const value of values) counts[clamp(Math.floor(value / step), 0, bins - 1)]++;
  return counts;
}

/**
 * counts: of the bins from `low` on. bad: the part of each that is drawn as failing.
 * marks: upright lines, as {at, label, tone}.
 */
function histogram({ counts, step, low = 0, unit = "", bad = [], marks = [] }) {
  const [span, tallest, total] = [counts.length * step, Math.max(...counts), sum(counts)];
  const left = (value) => share(clamp(value - low, 0, span), span);
  const bins = counts.map((count, bin) => {
    const title = `${shown(step * bin)}${unit}: ${shown(count)} (${percent(count / total, 1)})`;
    const parts = [
      ["i", count - (bad[bin] ?? 0)],
      ["i.bad", bad[bin]],
    ].filter(([, part]) => part);
    return el(
      "div.bin",
      { title },
      parts.map(([tag, part]) => el(tag, { style: { height: share(part, tallest) } })),
    );
  });
  const tick = roundStep(span / 6);
  const ticks = Array.from({ length: Math.ceil((low + span) / tick - 0.3) }, (_, index) => index * tick);
  return el(
    "div.histogram",
    el(
      "div.bins",
      bins,
      marks.map(({ at, label, tone }) => el(`div.mark.${tone}`, { style: { left: left(at) } }, el("span", label))),
    ),
    el(
      "div.axis",
      ticks.map((at) => el("span", { style: { left: left(at) } }, shown(at))),
      el("em", unit),
    ),
  );
}

/** rows: {label, value, text, lost, href}. `lost` is drawn after `value`, as failing. */
function bars(rows, longest = Math.max(...rows.map(({ value, lost = 0 }) => value + lost))) {
  const part = (tag, size) => size > 0 && el(tag, { style: { width: share(size, longest) } });
  const line = ({ label, value, text, lost, href }) =>
    el(
      href ? "a" : "div",
      href ? { href, name: href } : null,
      el("span", label),
      el("div.bar", part("i", value), part("i.bad", lost)),
      el("b", text ?? shown(value)),
    );
  return el("div.bars", rows.map(line));
}

/** Where clips drop out, in the order of the gates. One with several reasons counts under the first. */
function funnel(verdicts) {
  const lost = tally(verdicts.map((verdict) => verdict[0]).filter(Boolean));
  const gated = [TOO_SHORT, ...site.gates.map((gate) => gate.reason)];
  const others = [...lost.keys()].filter((reason) => reason !== EXCLUDED);
  let left = verdicts.length;
  const rows = [{ label: "all clips", value: left, href: address("clips") }];
  for (const reason of new Set([...gated, ...others, EXCLUDED])) {
    const [count, href] = [lost.get(reason), address("clips", { verdict: reason })];
    if (count) rows.push({ label: words(reason), value: (left -= count), lost: count, text: `−${shown(count)}`, href });
  }
  return bars([...rows, { label: "kept", value: left, href: address("clips", { verdict: "~kept" }) }]);
}

function tile(value, label, aside) {
  return el("div.card.tile", el("b", value), el("span", label), el("p.note", aside));
}
