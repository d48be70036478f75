// One clip: the player, and its measurements against the thresholds.
"use strict";

async function clipPage({ id }, signal) {
  const clip = site.byId.get(id);
  if (!clip) throw new Error(`This dataset has no clip ${id}.`);
  const [episode, footage] = await Promise.all([clip.script && loadEpisode(clip), loadFootage(clip)]);
  if (signal.aborted) return null;

  const clips = listing.clips?.includes(clip) ? listing.clips : site.clips;
  const go = (by) => () =>
    (location.hash = address("clip", { id: clips.at((clips.indexOf(clip) + by) % clips.length).clip_id }));
  const keys = { p: go(-1), n: go(1), x: () => toggleExclusion(clip), Escape: () => (location.hash = listing.address) };
  onKeys(signal, keys);

  const [heading, checks] = [el("div.row"), el("div.checks")];
  followDraft(signal, () => {
    fill(
      heading,
      el("h1", clip.name),
      el("span.note", `${shown(clip.start_s)}–${shown(clip.end_s)} s`),
      el("span.grow", chips(clip.verdict), why(clip)),
      keyButton(clip.verdict.includes(EXCLUDED) ? "Include" : "Exclude", "x", keys.x),
      keyButton("Previous", "p", keys.p),
      keyButton("Next", "n", keys.n),
    );
    fill(
      checks,
      site.gates.map((gate) => gateCheck(gate, readingOf(gate, clip))),
    );
  });
  return el(
    "div.page",
    heading,
    clipPlayer(clip, episode, footage, signal),
    absences(clip, footage).map((text) => el("p.note", text)),
    clip.gateRow !== undefined && card("Measured against the thresholds", null, checks),
    card("About this clip", null, clipFacts(clip)),
  );
}

function clipPlayer(clip, episode, footage, signal) {
  const [panes, switches] = [[], []];
  if (footage) {
    panes.push(cameraPane(footage, episode?.boxes, signal));
    switches.push(...(episode ? ["boxes"] : []), ...(footage.masked.length ? ["mask"] : []));
  }
  if (episode?.walker.rows) {
    const { walker, people } = episode;
    const drawOver = (context, frame, pixel) => {
      drawPeople(context, people, frame, pixel);
      drawWalker(context, walker, frame, pixel);
    };
    const focus = (frame) => [walker.x[frame], walker.y[frame]];
    const key = legend("walker", "people", "walkable", "blocked", "unseen");
    panes.push(mapPane({ episode, paths: [walker], focus, drawOver }, key));
    switches.push("follow");
  }
  const frames = clip.frames || Math.round((clip.end_s - clip.start_s) * site.rate);
  return panes.length > 0 && player({ panes, last: frames - 1, switches }, signal);
}

/** What the player lacks, and how to get it. */
function absences(clip, footage) {
  const flag = `--clips=${quoted(clip.clip_id)}`;
  return [
    !clip.frames && "No episode was stored. For a rejected video, ingest with --keep-rejected stores what it can.",
    clip.frames > 0 && !clip.script && `This site does not hold the episode. Write it again with ${flag}`,
    clip.origin === "video" && !footage && "The source video is missing, or on another machine (see --fetch-videos).",
    footage && !clip.film && `This is the source's own file. For a copy with masks, write the site again with ${flag}`,
    clip.film && clip.frames > 0 && !footage.masked.length && "The cache holds no masks for this clip.",
  ].filter(Boolean);
}

/** The gauge has the threshold in its middle. */
function gateCheck(gate, value) {
  if (Number.isNaN(value)) return null;
  const left = share(clamp(value / (value + limitOf(gate)) || 0, 0, 1), 1);
  return el(
    `div.check.${breaks(gate, value) ? "failing" : ""}`,
    { title: gate.meaning },
    el("span", measurementOf(gate)),
    el("b", shown(value)),
    el("span.note", ruleOf(gate)),
    el(`div.gauge.${isFloor(gate) ? "floor" : "ceiling"}`, value !== null && el("i", { style: { left } })),
  );
}

function clipFacts(clip) {
  const own = ["clip_id", "source", "origin", "split", "city", "licence", "frames", "tracks", "walked_m"];
  const gated = new Set(site.gates.filter((gate) => !Number.isNaN(readingOf(gate, clip))).map(measurementOf));
  const facts = [
    ...own.map((name) => [name, clip[name]]),
    ...[...site.measurements.keys()].filter((name) => !gated.has(name)).map((name) => [name, measured(clip, name)]),
  ];
  const known = facts.filter(([, value]) => value !== null && value !== "");
  return el(
    "dl",
    known.map(([name, value]) => el("div", el("dt", name), el("dd", shown(value)))),
  );
}
