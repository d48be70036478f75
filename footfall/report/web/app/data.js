// Reading what report/site.py and report/packing.py wrote.
"use strict";

/** The index, with `clips` as objects. Set once, before the first page is drawn. */
let site;

function receive(value) {
  document.currentScript.received = value;
}

function load(name) {
  return new Promise((resolve, reject) => {
    const script = el("script", { src: `data/${name}` });
    script.onload = script.onerror = () => {
      script.remove();
      if (script.received) resolve(script.received);
      else reject(new Error(`data/${name} is missing or damaged. Reload the page, or write the site anew.`));
    };
    document.head.append(script);
  });
}

async function loadSite() {
  site = await load("index.js");
  const [titles, columns] = [new Map(site.titles), Object.entries(site.columns)];
  site.clips = site.columns.clip_id.map((id, row) => {
    const clip = { row };
    for (const [name, values] of columns) clip[name] = values[row];
    clip.name = titles.get(clip.source_id) || (clip.origin !== "generated" && baseName(clip.source)) || id;
    return clip;
  });
  site.byId = new Map(site.clips.map((clip) => [clip.clip_id, clip]));
  site.gated = site.gated.map((id, gateRow) => Object.assign(site.byId.get(id), { gateRow }));
  site.gates = site.gates.filter((gate) => gate.readings.some((value) => !Number.isNaN(value)));
  site.measurements = new Map(site.measurements);
  site.links = new Map(site.links);
}

const measured = (clip, name) => site.measurements.get(name)?.[clip.row] ?? null;

async function unpackBytes(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function unpackTable({ rows, columns, bytes }) {
  const [{ buffer }, result] = [await unpackBytes(bytes), { rows }];
  let offset = 0;
  for (const [name, width, step] of columns) {
    const Integers = { 1: Int8Array, 2: Int16Array, 4: Int32Array }[width];
    const changes = new Integers(buffer.slice(offset, (offset += rows * width)));
    const values = (result[name] = new Float64Array(rows));
    for (let row = 0, whole = 0; row < rows; row++) values[row] = (whole += changes[row]) * step;
  }
  return result;
}

/** A table of people or of boxes, with `at(frame)`, which gives that frame's rows. */
async function unpackTracks(packed) {
  const [tracks, frames] = [await unpackTable(packed), []];
  tracks.frame.forEach((frame, row) => (frames[frame] ??= []).push(row));
  return { ...tracks, at: (frame) => frames[frame] ?? [] };
}

async function loadEpisode(clip) {
  const packed = await load(clip.script);
  return {
    walker: await unpackTable(packed.walker),
    people: await unpackTracks(packed.people),
    boxes: await unpackTracks(packed.boxes),
    runs: await unpackTable(packed.runs),
    shades: await unpackBytes(packed.shades),
  };
}

async function loadRollout(policy, row) {
  const packed = await load(`${policy.part}/${row}.js`);
  return { ...packed, robot: await unpackTable(packed.robot), people: await unpackTracks(packed.people) };
}

/** The clip's own film, or else its stretch of the source's file, or null. `start` is the time of frame 0. */
async function loadFootage(clip) {
  if (clip.film) {
    const film = await load(`${clip.film}/film.js`);
    return { ...film, masks: await unpackBytes(film.masks), url: `data/${clip.film}/film.mp4`, start: 0.5 / site.rate };
  }
  const link = site.links.get(clip.source_id);
  // A millisecond more, because browsers round a frame's time and may then show the frame before.
  return link
    ? { url: link.url, start: link.first_s + clip.start_s + 0.001, box: [0, 0, ...link.size], masked: [] }
    : null;
}
