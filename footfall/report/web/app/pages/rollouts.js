// Policies side by side on one episode, chosen by how it ended for each.
"use strict";

const OUTCOMES = ["success", "person_collision", "static_collision", "timeout"];
const SIDES = ["a", "b"];

/** query: `id`, and the outcomes `a` and `b` that the first and the second policy must have had. */
async function rolloutsPage(query, signal) {
  const { policies, clips, split, available, people, robot } = site.rollouts;
  const fits =
    (row) =>
    ({ rows }, side) =>
      rows[row].outcome && [rows[row].outcome, ""].includes(query[SIDES[side]] ?? "");
  const rows = [...clips.keys()].filter((row) => policies.every(fits(row)));
  const place = Math.max(
    rows.findIndex((row) => clips[row] === query.id),
    0,
  );
  const clip = rows.length > 0 && (await loadClip((await loadIds()).get(clips[rows[place]])));
  const stage = clip ? await rolloutPlayer(rows[place], clip, signal) : el("p.card", "No episode ended like that.");
  if (signal.aborted) return null;

  const go = (by) => () =>
    (location.hash = address("rollouts", { a: query.a, b: query.b, id: clips[rows.at((place + by) % rows.length)] }));
  if (clip) onKeys(signal, { p: go(-1), n: go(1) });
  const filters = policies.map(({ name }, side) => {
    const options = ["", ...OUTCOMES].map((outcome) => [outcome, `${name}: ${words(outcome) || "any outcome"}`]);
    const changed = (outcome) =>
      (location.hash = address("rollouts", { ...query, frame: undefined, [SIDES[side]]: outcome }));
    return select(`Outcome ${SIDES[side]}`, options, query[SIDES[side]] ?? "", changed);
  });
  const scope = `${shown(clips.length)} of ${counted(available, "episode")} (split: ${split}; people: ${people}).`;
  return el(
    "div.page",
    el(
      "div.row",
      filters,
      el("span.note.total", clip && `${place + 1} of ${shown(rows.length)}`),
      el("strong.grow", clip && clipLink(clip.row)),
      clip && el("div.row", keyButton("Previous", "p", go(-1)), keyButton("Next", "n", go(1))),
    ),
    stage,
    el("p.note", `The robot is ${robot}.`),
    el(
      "div.cards",
      policies.map((policy, side) => scoresCard(policy, side, scope)),
      policies.length === 2 && pairsCard(query),
    ),
  );
}

async function rolloutPlayer(row, clip, signal) {
  const { policies } = site.rollouts;
  const loading = policies.map((policy) => loadRollout(policy, row));
  const [episode, ...rollouts] = await Promise.all([loadEpisode(clip), ...loading]);
  if (signal.aborted) return null;
  const paths = rollouts.flatMap(({ robot, goal }) => [robot, { x: [goal.x], y: [goal.y] }]);
  const lastOf = ({ firstFrame, robot }) => firstFrame + robot.rows - 1;
  const panes = rollouts.map((rollout, side) => {
    const { outcome, time_s, path_m, personal_s, towards_person } = policies[side].rows[row];
    const stepOf = (frame) => Math.max(frame - rollout.firstFrame, 0);
    const drawOver = (context, frame, pixel) => {
      drawPeople(context, rollout.people, frame, pixel, rollout.personRadius, () => STRANGER);
      drawRollout(context, rollout, stepOf(frame), pixel, frame === lastOf(rollout) && outcome.endsWith("collision"));
    };
    const focus = (frame) => [rollout.robot.x[stepOf(frame)], rollout.robot.y[stepOf(frame)]];
    const figures = `${shown(time_s)} s · ${shown(path_m)} m · ${shown(personal_s)} s in personal space`;
    const blame = towards_person !== null && `${towards_person ? "" : "not "}moving towards them · `;
    const caption = el(
      "div.caption",
      el("strong", policies[side].name),
      chip(outcome),
      el("span.note", blame, figures),
    );
    const key = legend("robot", "goal", "people", "walkable", "blocked");
    return mapPane({ episode, paths, focus, drawOver, lastFrame: lastOf(rollout), caption, key });
  });
  const first = Math.min(...rollouts.map((rollout) => rollout.firstFrame));
  const last = Math.max(...rollouts.map(lastOf));
  return player({ panes, first, last, switches: ["follow"], identity: { id: clip.clip_id } }, signal);
}

function scoresCard({ name, scores }, side, scope) {
  const rows = OUTCOMES.map((outcome) => ({
    label: words(outcome),
    value: outcome === "success" ? scores[outcome] : 0,
    lost: outcome === "success" ? 0 : scores[outcome],
    text: [
      percent(scores[outcome], 1),
      el("span.note", ` ${scores.intervals[outcome].map((end) => percent(end)).join("–")}`),
    ],
    href: address("rollouts", { [SIDES[side]]: outcome }),
  }));
  const leftOut = scores.left_out ? ` ${shown(scores.left_out)} had no valid start or goal.` : "";
  return card(name, `${scope}${leftOut} Intervals are 95%.`, bars(rows, 1));
}

function pairsCard(query) {
  const [first, second] = site.rollouts.policies;
  const cell = (a, b) => {
    const count = first.rows.filter(({ outcome }, row) => outcome === a && second.rows[row].outcome === b).length;
    const chosen = query.a === a && query.b === b;
    return count
      ? el(`a.pair.${chosen ? "chosen" : ""}`, { href: address("rollouts", { a, b }), name: `${a} ${b}` }, shown(count))
      : "·";
  };
  const short = (outcome) => outcome.split("_")[0];
  const rows = OUTCOMES.map((a) => [short(a), ...OUTCOMES.map((b) => cell(a, b))]);
  const note = `${first.name} down, ${second.name} across. Click a number to watch those.`;
  return card("Episode by episode", note, table(["", ...OUTCOMES.map(short)], rows));
}
