// What moves on the map. Lengths are in metres, and `pixel` is the size of one on the screen.
"use strict";

const [WALKER, GOAL, STRANGER, OUTLINE] = ["#ff8a3d", "#ffe066", "#6cb6ff", "#0b0f15"];
const TRAIL_FRAMES = 30;

/** Steps of the golden angle never repeat, and keep tracks that follow each other far apart. */
const trackColour = (track) => `hsl(${210 + 137.508 * track} 100% 71%)`;

function trace(context, { x, y }, first, last) {
  context.beginPath();
  for (let row = first; row <= last; row++) context.lineTo(x[row], y[row]);
}

function paintShape(context, colour, pixel) {
  context.fillStyle = colour;
  context.fill();
  stroke(context, OUTLINE, 1.2 * pixel);
}

function disc(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

/** Each with a trail, and a line to where half a second takes them. Riders have a ring. */
function drawPeople(context, people, frame, pixel, radius = 0.25, colourOf = trackColour) {
  const { x, y, vx, vy, track } = people;
  for (const row of people.at(frame)) {
    const colour = colourOf(track[row]);
    const continues = (later) => track[later - 1] === track[row] && people.frame[later - 1] === people.frame[later] - 1;
    let first = row;
    while (row - first < TRAIL_FRAMES && continues(first)) first--;
    trace(context, people, first, row);
    stroke(context, `rgb(from ${colour} r g b / 0.44)`, 2 * pixel);
    trace(context, { x: [x[row], x[row] + vx[row] / 2], y: [y[row], y[row] + vy[row] / 2] }, 0, 1);
    stroke(context, colour, 2 * pixel);
    if (people.rider[row]) {
      disc(context, x[row], y[row], 2 * radius);
      stroke(context, colour, pixel);
    }
    disc(context, x[row], y[row], Math.max(radius, 2.5 * pixel));
    paintShape(context, colour, pixel);
  }
}

/** The way so far, and the rest of it in dashes. Then `drawBody` draws in the axes of the pose. */
function drawTraveller(context, poses, step, pixel, drawBody) {
  trace(context, poses, 0, poses.rows - 1);
  stroke(context, `${WALKER}90`, 1.5 * pixel, [2 * pixel, 6 * pixel]);
  trace(context, poses, 0, step);
  stroke(context, WALKER, 3 * pixel);
  context.save();
  context.translate(poses.x[step], poses.y[step]);
  context.rotate(poses.yaw[step]);
  drawBody();
  context.restore();
}

function drawWalker(context, walker, frame, pixel) {
  drawTraveller(context, walker, frame, pixel, () => {
    const size = Math.max(0.3, 8 * pixel);
    trace(context, { x: [1.4, -0.8, -0.3, -0.8].map((x) => x * size), y: [0, size, 0, -size] }, 0, 3);
    context.closePath();
    paintShape(context, WALKER, pixel);
  });
}

/** The robot is drawn to scale, so that a collision looks like one. */
function drawRollout(context, { robot, size: [length, width], goal }, step, pixel, collided) {
  for (const radius of [goal.radius, goal.radius + 5 * pixel]) {
    disc(context, goal.x, goal.y, radius);
    stroke(context, GOAL, 2 * pixel);
  }
  drawTraveller(context, robot, step, pixel, () => {
    context.beginPath();
    context.rect(-length / 2, -width / 2, length, width);
    paintShape(context, WALKER, pixel);
    trace(context, { x: [0, length / 2], y: [0, 0] }, 0, 1);
    stroke(context, OUTLINE, 2 * pixel);
    if (collided) {
      disc(context, 0, 0, length + 8 * pixel);
      stroke(context, "#ff6b6b", 3 * pixel);
    }
  });
}
