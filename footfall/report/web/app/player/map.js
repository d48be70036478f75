// The world from above, with x to the right: the map as it grows, under whatever moves on it.
"use strict";

const BLOCKED = [232, 238, 244];
const [DOUBTFUL, WALKABLE] = [
  [52, 62, 78],
  [26, 104, 92],
];
const SHADES = Array.from({ length: 10 }, (_, shade) => {
  const colour = shade ? DOUBTFUL.map((low, index) => low + ((WALKABLE[index] - low) * shade) / 9) : BLOCKED;
  return new Uint32Array(Uint8Array.of(...colour, 255).buffer)[0];
});
const MARGIN_M = 3;
const FITTED_M = 30; // from the walker. Whoever is farther does not widen the view

/** Kept from clip to clip. */
const shows = { boxes: true, mask: true, follow: false, zoom: 1 };

function extentOf(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

/** The places of people that a view of the whole walk should hold. */
function nearPath({ x, y, frame }, walker) {
  const isNear = (_, row) => Math.hypot(x[row] - walker.x[frame[row]], y[row] - walker.y[frame[row]]) <= FITTED_M;
  return { x: x.filter(isNear), y: y.filter(isNear) };
}

/** Gives a function that draws the map at a frame. Going forward costs only the cells that changed. */
function groundPainter({ runs, shades }) {
  if (!runs.rows) return () => {};
  const [[left, right], [bottom]] = [extentOf(runs.x), extentOf(runs.y)];
  const [, top] = extentOf(runs.y.map((y, run) => y + runs.length[run]));
  const image = new ImageData(right - left + 1, top - bottom);
  const [{ width, height }, pixels] = [image, new Uint32Array(image.data.buffer)];
  const canvas = el("canvas", { width, height });
  let [run, cell, painted] = [0, 0, -1];
  return (context, frame) => {
    if (frame < painted) {
      pixels.fill(0);
      run = cell = 0;
    }
    for (; run < runs.rows && runs.frame[run] <= frame; run++) {
      const first = (runs.y[run] - bottom) * width + runs.x[run] - left;
      for (let along = 0; along < runs.length[run]; along++) pixels[first + along * width] = SHADES[shades[cell++]];
    }
    if (frame !== painted) canvas.getContext("2d").putImageData(image, 0, 0);
    painted = frame;
    context.imageSmoothingEnabled = false;
    context.drawImage(canvas, ...[left, bottom, width, height].map((cells) => cells * site.cell));
  };
}

/** A 2-D context of the canvas's size on the screen, cleared, in CSS pixels. */
function freshContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pixels = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
  if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
  const context = canvas.getContext("2d");
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  context.lineCap = context.lineJoin = "round";
  return { context, width, height };
}

/**
 * paths: tables with `x` and `y`, which the view is fitted to. `focus(frame)` is the point to follow, and
 * `drawOver(context, frame, pixel)` draws in metres, given the size of a pixel.
 */
function mapPane({ episode, paths, focus, drawOver, lastFrame = Infinity, caption, key }) {
  const [canvas, paint] = [el("canvas", { role: "img", ariaLabel: "The map" }), groundPainter(episode)];
  const scaleBar = el("span");
  const [xs, ys] = ["x", "y"].map((axis) => extentOf(paths.flatMap((path) => [...path[axis]])));

  function draw(frame) {
    frame = Math.min(frame, lastFrame);
    const { context, width, height } = freshContext(canvas);
    if (!width || !height) return;
    const metres = shows.follow ? [20, 14] : [xs, ys].map(([low, high]) => high - low + 2 * MARGIN_M);
    const pixel = Math.max(metres[0] / width, metres[1] / height) / shows.zoom;
    const [x, y] = shows.follow || shows.zoom > 1 ? focus(frame) : [sum(xs) / 2, sum(ys) / 2];
    context.transform(1 / pixel, 0, 0, -1 / pixel, width / 2 - x / pixel, height / 2 + y / pixel);
    paint(context, frame);
    const spacing = roundStep(50 * pixel);
    drawGrid(context, x, y, (Math.max(width, height) * pixel) / 2, spacing, pixel);
    drawOver(context, frame, pixel);
    fill(scaleBar, `${shown(spacing)} m`).style.width = `${spacing / pixel}px`;
  }

  return {
    element: el("div.pane.map", caption, el("div.view", canvas), el("div.key", key, el("div.scale", scaleBar))),
    draw,
  };
}

function drawGrid(context, x, y, reach, spacing, pixel) {
  const [nearX, nearY] = [x, y].map((value) => Math.round(value / spacing) * spacing);
  context.beginPath();
  for (let line = -Math.ceil(reach / spacing); line * spacing < reach + spacing; line++) {
    context.moveTo(nearX + line * spacing, y - reach);
    context.lineTo(nearX + line * spacing, y + reach);
    context.moveTo(x - reach, nearY + line * spacing);
    context.lineTo(x + reach, nearY + line * spacing);
  }
  stroke(context, "#ffffff12", pixel);
}

function stroke(context, colour, width, dashes = []) {
  Object.assign(context, { strokeStyle: colour, lineWidth: width });
  context.setLineDash(dashes);
  context.stroke();
}

function legend(...names) {
  return el(
    "div.legend",
    names.map((name) => el("span", el(`i.${name}`), name)),
  );
}
