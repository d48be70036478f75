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
function cameraPane(footage, boxes, signal) {
  const video = el("video", { src: footage.url, muted: true, playsInline: true, preload: "auto" });
  const [canvas, paintMask] = [el("canvas"), maskPainter(footage)];
  const element = el("div.pane.camera", video, canvas);
  const [left, top, right, bottom] = footage.box;
  const unplayable = () => element.append(el("p.notice", "This browser cannot play the video, or it has moved."));
  video.onerror = unplayable;
  video.onloadeddata = () => video.videoWidth || unplayable();
  signal.addEventListener("abort", () => Object.assign(video, { onerror: null, src: "" }));

  function draw(frame) {
    if (video.seeking) return; // the old picture still shows, and keeps its own boxes
    const { context, width, height } = freshContext(canvas);
    if (!video.videoWidth) return;
    const fit = Math.min(width / video.videoWidth, height / video.videoHeight);
    const [across, down] = [video.videoWidth * fit, video.videoHeight * fit];
    context.translate((width - across) / 2, (height - down) / 2);
    context.scale(across / (right - left), down / (bottom - top));
    context.translate(-left, -top);
    if (shows.mask) paintMask(context, frame);
    if (shows.boxes && boxes) drawBoxes(context, boxes, frame, (right - left) / across);
  }

  const clock = {
    video,
    usable: () => video.videoWidth > 0 && !video.error,
    frame: () => (video.ended ? Infinity : (video.currentTime - footage.start) * site.rate),
    seek: (frame) => (video.currentTime = footage.start + frame / site.rate),
  };
  return { element, draw, clock };
}

/** The detector skips frames. Between two sightings that are close in time, a box moves evenly. */
function drawBoxes(context, boxes, frame, pixel) {
  for (let seen = frame; seen > frame - OVERLAY_REACH; seen--) {
    for (const row of boxes.at(seen)) {
      const gap = boxes.track[row + 1] === boxes.track[row] ? boxes.frame[row + 1] - seen : Infinity;
      if (seen < frame && (gap > OVERLAY_REACH || seen + gap <= frame)) continue;
      const edge = (edges) => edges[row] + (seen < frame ? ((edges[row + 1] - edges[row]) * (frame - seen)) / gap : 0);
      const [left, top, right, bottom] = [boxes.left, boxes.top, boxes.right, boxes.bottom].map(edge);
      context.beginPath();
      context.roundRect(left, top, right - left, bottom - top, 3 * pixel);
      stroke(context, trackColour(boxes.track[row]), 2 * pixel);
    }
  }
}
