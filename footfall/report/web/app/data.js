// Reading what report/site.py and report/packing.py wrote.
"use strict";

const IS_SERVED = location.protocol !== "file:";

const missing = (name) => new Error(`data/${name} is missing or damaged. Reload the page, or write the site anew.`);

function receive(value) {
  document.currentScript.received = value;
}

function load(name) {
  return new Promise((resolve, reject) => {
    const script = el("script", { src: `data/${name}` });
    script.onload = script.onerror = () => {
      script.remove();
      if (script.received) resolve(script.received);
      else reject(missing(name.split("?")[0]));
    };
    document.head.append(script);
  });
}

async function unpackBytes(text) {
  const stream = new Response(Uint8Array.fromBase64(text)).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).bytes();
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
async function loadFootage(clip, signal) {
  if (clip.film) {
    const [film, url] = await Promise.all([load(`${clip.film}/film.js`), seekable(`${clip.film}/film.mp4`, signal)]);
    return { ...film, masks: await unpackBytes(film.masks), url, start: 0.5 / site.rate };
  }
  if (!clip.link || IS_SERVED) return null; // a page from a server may not open this machine's files
  const link = JSON.parse(clip.link);
  // A millisecond more, because browsers round a frame's time and may then show the frame before.
  return { url: link.url, start: link.first_s + clip.start_s + 0.001, box: [0, 0, ...link.size], masked: [] };
}

/** A browser cannot seek in a video from a server that sends only whole files, so it gets one in memory. */
async function seekable(name, signal) {
  if (!IS_SERVED) return `data/${name}`;
  const response = await fetch(`data/${name}`, { signal });
  if (!response.ok) throw missing(name);
  const url = URL.createObjectURL(await response.blob());
  signal.addEventListener("abort", () => URL.revokeObjectURL(url));
  return url;
}
