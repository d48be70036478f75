// The video, under its walkable mask and its people's boxes.
"use strict";

const MASK = new Uint32Array(Uint8Array.of(32, 226, 160, 92).buffer)[0];
const OVERLAY_REACH = 5; // frames, beyond which a mask or a box would no longer fit the picture

/** Gives a function that draws the mask nearest to a frame. Only some frames were segmented. */
function maskPainter({ masked, masks, maskSize, box: [left, top, right, bottom] }) {
  if (!masked.length) return () => {};
  const [width, height] = maskSize;
  const [canvas, image] = [el("canvas", { width, height }), new ImageData(width, height)];
  const pixels = new Uint32Array(image.data.buffer);
  return (context, frame) => {
    const gaps = masked.map((each) => Math.abs(each - frame));
    const nearest = gaps.indexOf(Math.min(...gaps));
    if (gaps[nearest] > OVERLAY_REACH) return;
    for (let index = 0; index < pixels.length; index++) pixels[index] = masks[nearest * pixels.length + index] && MASK;
    canvas.getContext("2d").putImageData(image, 0, 0);
    context.drawImage(canvas, left, top, right - left, bottom - top);
  };
}

/** A pane that also has a `clock`: while the player runs, the video sets the time, so that the two cannot drift. */
function cameraPane(footage, boxesAt, signal) {
  const video = el("video", { src: footage.url, muted: true, playsInline: true, preload: "auto" });
  const [canvas, paintMask] = [el("canvas"), maskPainter(footage)];
  const astray = el("div.astray", { hidden: true }, "This browser cannot show this frame of the video.");
  const view = el("div.view", video, canvas, astray);
  const element = el("div.pane.camera", view);
  const [left, top, right, bottom] = footage.box;
  const unplayable = () => view.append(el("p.notice", "This browser cannot play the video, or it has moved."));
  video.onerror = unplayable;
  video.onloadeddata = () => video.videoWidth || unplayable();
  signal.addEventListener("abort", () => Object.assign(video, { onerror: null, src: "" }));

  function draw(frame) {
    if (video.seeking) return; // the old picture still shows, and keeps its own boxes
    const { context, width, height } = freshContext(canvas);
    if (!video.videoWidth) return;
    astray.hidden = !video.paused || clock.framesFrom(frame) < 1.5; // a file may end a frame before its clip
    const fit = Math.min(width / video.videoWidth, height / video.videoHeight);
    const [across, down] = [video.videoWidth * fit, video.videoHeight * fit];
    context.translate((width - across) / 2, (height - down) / 2);
    context.scale(across / (right - left), down / (bottom - top));
    context.translate(-left, -top);
    if (shows.mask) paintMask(context, frame);
    if (shows.boxes) drawBoxes(context, boxesAt(frame), (right - left) / across);
  }

  const clock = {
    video,
    usable: () => video.videoWidth > 0 && !video.error,
    frame: () => (video.ended ? Infinity : (video.currentTime - footage.start) * site.rate),
    framesFrom: (frame) => Math.abs((video.currentTime - footage.start) * site.rate - frame),
    seek: (frame) => (video.currentTime = footage.start + frame / site.rate),
  };
  return { element, draw, clock };
}

/**
 * Each {track, edges, place} in the picture. `place` is on the map, if the person has one.
 * The detector skips frames. A box moves evenly between two near sightings, and otherwise waits for the next look.
 */
function boxesOf({ boxes, people }, frame) {
  const places = new Map(people.at(frame).map((row) => [people.track[row], [people.x[row], people.y[row]]]));
  const found = [];
  for (let seen = frame, isLatestLook = true; seen > frame - OVERLAY_REACH; seen--) {
    for (const row of boxes.at(seen)) {
      const track = boxes.track[row];
      const gap = boxes.track[row + 1] === track ? boxes.frame[row + 1] - seen : Infinity;
      const moves = gap <= OVERLAY_REACH && seen + gap > frame;
      if (!(seen === frame || moves || (isLatestLook && places.has(track)))) continue;
      const edge = (edges) => edges[row] + (moves ? ((edges[row + 1] - edges[row]) * (frame - seen)) / gap : 0);
      found.push({
        track,
        edges: [boxes.left, boxes.top, boxes.right, boxes.bottom].map(edge),
        place: places.get(track),
      });
    }
    isLatestLook &&= !boxes.at(seen).length;
  }
  return found.sort((a, b) => a.track - b.track);
}

function drawBoxes(context, boxes, pixel) {
  const tags = boxes.map(({ track, place, edges: [left, top, right, bottom] }) => {
    context.beginPath();
    context.roundRect(left, top, right - left, bottom - top, 3 * pixel);
    stroke(context, trackColour(track), 2 * pixel);
    return { track, x: (left + right) / 2, y: top, text: place ? String(track) : `${track} · not on the map` };
  });
  drawTags(context, tags);
}
