// Panes on one time slider, with keyboard control. A pane has an `element`, and draws any frame.
"use strict";

const SPEEDS = [0.25, 0.5, 1, 2, 4];
const MOST_ADDRESSES_A_SECOND = 9;

let isTabbing = false;
addEventListener("pointerdown", () => (isTabbing = false));
addEventListener("keydown", ({ key }) => void (isTabbing ||= key === "Tab"));

/** Calls the action of a key, unless it is meant for the browser, a field, or a control that Tab has reached. */
function onKeys(signal, actions) {
  const listener = (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const isOwnKey = event.target.matches(event.key === " " ? "button, select" : "select");
    const isTaken =
      event.target.matches("input:not([type=range])") || (isTabbing && isOwnKey && !/^\w$/.test(event.key));
    if (!action || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  };
  addEventListener("keydown", listener, { signal });
}

const keyButton = (label, key, onclick) => el("button", { name: key, onclick }, label, el("kbd", key));

/** Gives a function that puts a frame in the address. Browsers limit how often that may change, so it may wait. */
function frameKeeper(identity, signal) {
  let [own, recent, waiting] = [location.hash, [], undefined];
  return function keep(frame) {
    clearTimeout(waiting);
    if (signal.aborted || location.hash !== own) return;
    recent = recent.filter((time) => time > Date.now() - 1000);
    if (recent.length >= MOST_ADDRESSES_A_SECOND) return void (waiting = setTimeout(keep, 100, frame));
    recent.push(Date.now());
    history.replaceState(null, "", address(pageName(), { ...addressValues(), ...identity, frame }));
    own = location.hash;
  };
}

/**
 * Plays the frames from `first` to `last` once. switches: the names in `shows` that have a button.
 * identity: the values by which an address means this player.
 */
function player({ panes, first = 0, last, switches, identity }, signal) {
  const clock = panes.find((pane) => pane.clock)?.clock;
  const [linked, remember] = [Number.parseInt(addressValues().frame), frameKeeper(identity, signal)];
  let [position, playing, speed, tickedAt] = [first, false, 1, 0];
  const slider = el("input", { type: "range", min: first, max: last, ariaLabel: "Frame" });
  const toggle = el("button.primary.play", { name: "play", title: "Space", onclick: () => play(!playing) });
  const time = el("span.time");

  function draw() {
    const frame = Math.round(position);
    slider.value = frame;
    fill(time, `${(frame / site.rate).toFixed(1)} s`, el("span.note", ` frame ${frame}`));
    if (slider.isConnected) panes.forEach((pane) => pane.draw(frame));
  }

  function seek(frame) {
    position = clamp(Math.round(frame), first, last);
    if (clock?.usable()) {
      clock.seek(position);
      clock.video.playbackRate = speed;
      // A pause that comes before the video has started rejects the promise, and is no fault.
      if (playing) clock.video.play().catch(() => {});
      else clock.video.pause();
    }
    draw();
  }

  function play(on, from = on && position >= last ? first : position) {
    playing = on;
    fill(toggle, on ? "Pause" : "Play");
    seek(from);
    if (slider.isConnected) remember(playing ? undefined : position);
  }

  function tick(now) {
    if (signal.aborted) return;
    if (playing) {
      const [before, elapsed] = [Math.round(position), Math.min(now - tickedAt, 200) / 1000];
      const timed = clock?.usable() && (!clock.video.paused || clock.video.ended);
      position = Math.max(timed ? clock.frame() : position + elapsed * site.rate * speed, first);
      if (position >= last) play(false, last);
      else if (Math.round(position) !== before) draw();
    }
    tickedAt = now;
    requestAnimationFrame(tick);
  }

  const step = (frames) => (event) => play(false, Math.round(position) + frames * (event.shiftKey ? site.rate : 1));
  const zoom = (factor) => () => {
    shows.zoom = clamp(shows.zoom * factor, 1 / 8, 8);
    draw();
  };
  const keys = {
    " ": toggle.onclick,
    ArrowLeft: step(-1),
    ArrowRight: step(1),
    "+": zoom(2),
    "=": zoom(2),
    "-": zoom(1 / 2),
  };
  Object.assign(keys, { Home: () => play(false, first), End: () => play(false, last) });
  const buttons = switches.map((name) => {
    const button = keyButton(name, name[0], () => {
      button.ariaPressed = shows[name] = !shows[name];
      draw();
    });
    keys[name[0]] = button.onclick;
    return Object.assign(button, { ariaPressed: shows[name] });
  });
  const speeds = select(
    "Speed",
    SPEEDS.map((each) => [each, `${each}×`]),
    speed,
    (value) => {
      speed = +value;
      seek(position);
    },
  );

  slider.oninput = () => play(false, slider.valueAsNumber);
  clock?.video.addEventListener("loadeddata", () => seek(position));
  clock?.video.addEventListener("seeked", draw);
  // A seek stops short at the length that the browser has found so far, which grows for a file that starts late.
  clock?.video.addEventListener("durationchange", () => clock.framesFrom(position) < 0.1 || seek(position));
  onKeys(signal, keys);
  const stage = el(
    "div.stage",
    panes.map((pane) => pane.element),
  );
  const resizing = new ResizeObserver(draw);
  resizing.observe(stage);
  signal.addEventListener("abort", () => resizing.disconnect());
  if (Number.isNaN(linked)) play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  else play(false, linked);
  requestAnimationFrame(tick);
  const hint = "Space plays · ← → step a frame, or a second with Shift · Home End · + − zoom";
  return el(
    "div.player",
    stage,
    el("div.row.controls", el("div.row.transport", toggle, slider, time), speeds, buttons),
    el("p.note", hint),
  );
}
