// One clip: the player, and its measurements against the thresholds.
"use strict";

/** query: `id`, `frame`, and the list's filter, which Previous and Next step through. */
async function clipPage(query, signal) {
  const [row, filter] = [(await loadIds()).get(query.id), filterOf(query)];
  if (row === undefined) throw new Error(`This dataset has no clip ${query.id}.`);
  const clip = await loadClip(row);
  const [episode, footage] = await Promise.all([clip.script && loadEpisode(clip), loadFootage(clip, signal)]);
  const rows = await steppedRows(filter, row);
  if (signal.aborted) return null;

  const go = (by) => () => {
    const id = site.columns.clip_id.at(rows.at((rows.indexOf(row) + by) % rows.length));
    location.hash = address("clip", { id, ...filter });
  };
  const back = () => (location.hash = address("clips", filter));
  const keys = { p: go(-1), n: go(1), x: () => toggleExclusion(clip), Escape: back };
  onKeys(signal, keys);
  rememberFilter(filter);

  const [heading, notes, checks] = [el("div.row"), el("div.notes"), el("div.checks")];
  followDraft(signal, () => {
    const verdict = draft.verdicts[row];
    fill(
      heading,
      el("h1", clip.name),
      el("span.note", clip.title && `${clip.title}, `, `${+clip.start_s.toFixed(1)}–${+clip.end_s.toFixed(1)} s`),
      el("span.grow", chips(verdict), el("span.note", why(row), verdict !== draft.stored[row] && " (in the draft)")),
      el(
        "div.row",
        keyButton(verdict.includes(EXCLUDED) ? "Include" : "Exclude", "x", keys.x),
        keyButton("Previous", "p", keys.p),
        keyButton("Next", "n", keys.n),
      ),
    );
    const advice = [verdictAdvice(clip), ...siteAdvice(clip, footage)].filter(Boolean);
    fill(
      notes,
      advice.map((text) => el("p.note", withFlags(text))),
    );
    fill(
      checks,
      site.gates.map((gate) => gateCheck(gate, readingOf(gate, row))),
    );
  });
  return el(
    "div.page",
    heading,
    notes,
    clipPlayer(clip, episode, footage, signal),
    clip.gating !== null && card("Measured against the thresholds", null, checks),
    card("About this clip", null, clipFacts(clip)),
  );
}

let stepped = {};

/** The rows of a filter, as they were when it was first stepped through: excluding a clip does not lose the place. */
async function steppedRows(filter, row) {
  const key = address("clips", filter);
  if (stepped.key !== key || !stepped.rows.includes(row)) stepped = { key, rows: (await chooseClips(filter)).rows };
  return stepped.rows.includes(row) ? stepped.rows : [...stepped.rows, row].sort((a, b) => (filter.sort ? 0 : a - b));
}

function clipPlayer(clip, episode, footage, signal) {
  const [panes, switches] = [[], []];
  const boxesAt = (frame) => (episode ? boxesOf(episode, frame) : []);
  if (footage) {
    panes.push(cameraPane(footage, boxesAt, signal));
    switches.push(...(episode ? ["boxes"] : []), ...(footage.masked.length ? ["mask"] : []));
  }
  if (episode?.walker.rows) {
    const { walker, people } = episode;
    const drawOver = (context, frame, pixel) => {
      drawPeople(context, people, frame, pixel);
      drawWalker(context, walker, frame, pixel);
      if (shows.boxes) tagPeople(context, boxesAt(frame), focus(frame));
    };
    const focus = (frame) => [walker.x[frame], walker.y[frame]];
    const key = legend("walker", "people", "walkable", "blocked", "unseen");
    panes.push(mapPane({ episode, paths: [walker, nearPath(people, walker)], focus, drawOver, key }));
    switches.push("follow");
  }
  const frames = clip.frames || Math.round((clip.end_s - clip.start_s) * site.rate);
  return panes.length > 0 && player({ panes, last: frames - 1, switches }, signal);
}

/** The gauge has the threshold in its middle. */
function gateCheck(gate, value) {
  if (Number.isNaN(value)) return null;
  const [gap, fails] = [value - limitOf(gate), breaks(gate, value)];
  const left = share(0.5 + (gap / (Math.abs(value) + Math.abs(limitOf(gate))) / 2 || 0), 1);
  const verdict = value === null ? "not measured: must be" : fails ? "✗ fails: must be" : "✓ passes: is";
  return el(
    `div.check.${fails ? "failing" : ""}`,
    { title: gate.meaning },
    el("span", measurementOf(gate)),
    el("b", shownAgainst(value, [gate])),
    el(`div.gauge.${isFloor(gate) ? "floor" : "ceiling"}`, value !== null && el("i", { style: { left } })),
    el("span.note", `${verdict} ${ruleOf(gate)}`),
  );
}

function clipFacts(clip) {
  const own = ["clip_id", "source", "origin", "split", "city", "licence", "frames", "tracks", "walked_m"];
  const gated = new Set(site.gates.filter((gate) => !Number.isNaN(readingOf(gate, clip.row))).map(measurementOf));
  const facts = [
    ...own.map((name) => [name, clip[name]]),
    ...[...site.measurements].filter(([name]) => !gated.has(name)).map(([name, column]) => [name, column.at(clip.row)]),
  ];
  const known = facts.filter(([, value]) => value !== null && value !== "");
  return el(
    "dl",
    known.map(([name, value]) =>
      el(shown(value).length > 20 ? "div.long" : "div", el("dt", name), el("dd", shown(value))),
    ),
  );
}
