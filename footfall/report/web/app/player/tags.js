// Each person's number, on their box and on the map, so that whoever is in the picture can be found in both.
"use strict";

const TAG_PX = 14;
const TAG_TURNS = [-2, 2, -1, 1, -3, 3, 0, 4].map((eighths) => (eighths * Math.PI) / 4);

/** Draws each {track, text, x, y} in the nearest free place, with a line to its point in the context's units. */
function drawTags(context, tags) {
  const toCanvas = context.getTransform();
  const [width, height] = [context.canvas.clientWidth, context.canvas.clientHeight];
  context.save();
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  Object.assign(context, { font: "600 11px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });

  const points = tags.map(({ track, text, x, y, textBeyond = text }) => {
    const place = toCanvas.transformPoint({ x, y });
    const [across, down] = [place.x / devicePixelRatio - width / 2, place.y / devicePixelRatio - height / 2];
    // One that is out of view is held at the edge, on the way to it.
    const beyond = Math.max(Math.abs(across) / (width / 2), Math.abs(down) / (height / 2), 1);
    const point = { x: width / 2 + across / beyond, y: height / 2 + down / beyond, width: 6, height: 6 };
    return { ...point, colour: trackColour(track), text: beyond > 1 ? textBeyond : text };
  });
  const taken = [...points];
  for (const point of points) {
    const tag = freePlace(point, context.measureText(point.text).width + 6, taken, width, height);
    taken.push(Object.assign(tag, { colour: point.colour, text: point.text }));
    trace(context, { x: [point.x, tag.x], y: [point.y, tag.y] }, 0, 1);
    stroke(context, point.colour, 1);
  }
  for (const tag of taken.slice(points.length)) {
    context.beginPath();
    context.roundRect(tag.x - tag.width / 2, tag.y - TAG_PX / 2, tag.width, TAG_PX, 3);
    paintShape(context, tag.colour, 0.5);
    context.fillStyle = OUTLINE;
    context.fillText(tag.text, tag.x, tag.y + 0.5);
  }
  context.restore();
}

/** Rectangles have their centre at `x` and `y`. */
function freePlace(point, width, taken, canvasWidth, canvasHeight) {
  const overlap = (a, b) =>
    2 * Math.abs(a.x - b.x) < a.width + b.width && 2 * Math.abs(a.y - b.y) < a.height + b.height;
  let tag;
  for (let reach = TAG_PX; reach < 12 * TAG_PX; reach += TAG_PX + 1) {
    for (const turn of TAG_TURNS) {
      const x = clamp(point.x + reach * Math.cos(turn), width / 2, canvasWidth - width / 2);
      const y = clamp(point.y + reach * Math.sin(turn), TAG_PX / 2, canvasHeight - TAG_PX / 2);
      tag = { x, y, width, height: TAG_PX };
      if (!taken.some((other) => overlap(tag, other))) return tag;
    }
  }
  return tag;
}

/** On the map. Somebody beyond its edge is shown there, with their distance from the walker. */
function tagPeople(context, boxes, [walkerX, walkerY]) {
  const tag = ({ track, place: [x, y] }) => {
    const textBeyond = `${track} · ${Math.round(Math.hypot(x - walkerX, y - walkerY))} m`;
    return { track, x, y, text: String(track), textBeyond };
  };
  drawTags(context, boxes.filter((box) => box.place).map(tag));
}
