// The dataset in figures, beside those of the paper's corpus.
"use strict";

const PAPER = "Learning Social Navigation from Internet Videos in the Policy State Space";
const PAPER_CAMERA_HEIGHT_M = 1.3;
const PAPER_SECONDS = 270;

/** The values that these rows have in a column, which may be absent. */
const valuesIn = (column, rows) => (column ? rows.map((row) => column.at(row)) : []);

async function overviewPage() {
  const { stats, columns, measurements } = site;
  const { origin, split, city, frames, walked_m, pace_m_s, mean_people } = columns;
  const scale = ["camera_height_m", "scale_source", "scale_spread"].map((name) => measurements.get(name));
  await loadColumns([origin, split, city, frames, walked_m, pace_m_s, mean_people, ...scale]);
  const kept = site.rows.filter((row) => !draft.stored[row].length);
  const opened = kept.filter((row) => walked_m.at(row) !== null);
  const [origins, splits] = [origin, split].map((column) =>
    [...tally(valuesIn(column, kept))].map(([name, count]) => `${shown(count)} ${name}`),
  );
  const unit = stats.hours < 1 ? "minutes" : "hours";
  const time = (hours) => shown(unit === "minutes" ? 60 * hours : hours);
  return el(
    "div.page",
    el(
      "div.tiles",
      tile(time(stats.hours_kept), `${unit} kept`, `of ${time(stats.hours)}, from ${counted(stats.sources, "source")}`),
      tile(shown(stats.kept), stats.kept === 1 ? "episode" : "episodes", origins.join(" · ")),
      tile(percent(stats.kept / stats.clips), "of clips kept", splits.join(" · ")),
      tile(shown(stats.tracks), "tracks of people", `${shown(stats.bytes / 1e6)} MB of shards`),
    ),
    opened.length < kept.length &&
      el("p.note", `People and speeds are from the ${shown(opened.length)} kept episodes that this site holds.`),
    el(
      "div.cards",
      card("From clips to episodes", "Each clip counts under its first reason.", funnel(draft.stored)),
      corpusCard(kept, opened),
      stagesCard(),
      opened.length > 0 && [crowdsCard(opened), speedsCard(), pacesCard(opened)],
      heightsCard(kept),
      scaleCard(kept),
    ),
  );
}

function meanCrowd(rows) {
  const { mean_people, frames } = site.columns;
  return sum(rows.map((row) => mean_people.at(row) * frames.at(row))) / sum(site.histograms.crowds);
}

function corpusCard(kept, opened) {
  const { stats, histograms } = site;
  const cities = new Set(site.columns.city.texts.filter(Boolean)).size;
  const rows = [
    ["Sources (cities)", `${shown(stats.sources)} (${shown(cities || null)})`, "25 (12)", "19 (17)"],
    ["Clips cut", shown(stats.clips), "8,147", "3,126"],
    ["Clips kept", shown(stats.kept), "6,075", "2,155"],
    ["Hours kept", shown(stats.hours_kept), "33.8", "12.0"],
    ["Tracks per episode", shown(stats.tracks / kept.length), "15.0", "13.8"],
    ["People per frame", shown(meanCrowd(opened)), "2.5", "2.3"],
    ["Most in a frame", shown(histograms.mostPeople), "18", "18"],
    ["Frames with anyone", percent(1 - histograms.crowds[0] / sum(histograms.crowds)), "72%", "68%"],
    ["Metres walked per episode", shown(sum(valuesIn(site.columns.walked_m, opened)) / opened.length), "23.7", "21.7"],
  ];
  const body = rows.map(([label, ours, ...theirs]) => [label, el("strong", ours), ...theirs]);
  return card("Beside the paper's corpus", PAPER, table(["", "Here", "Train", "Test"], body));
}

function stagesCard() {
  if (!site.gates.length) return null;
  const timed = site.stages.some(({ seconds }) => seconds !== null);
  const rows = site.stages.map(({ stage, clips, seconds }) => ({
    label: stage,
    value: timed ? (seconds ?? 0) : clips,
    text: `${timed ? `${shown(seconds)} s × ` : ""}${counted(clips, "clip")}`,
  }));
  const ours = timed
    ? `A kept clip takes a worker ${shown(sum(site.stages.map(({ seconds }) => seconds)))} s.`
    : "The cache holds no times, so these are the clips that each stage ran on.";
  return card("Cost per stage", `${ours} In the paper a clip takes ${PAPER_SECONDS} s on an A100.`, bars(rows));
}

function crowdsCard(opened) {
  const { crowds, mostPeople } = site.histograms;
  const mean = meanCrowd(opened);
  const marks = [
    { at: mean, label: `mean ${shown(mean)}`, tone: "ours" },
    { at: 2.5, label: "paper 2.5", tone: "theirs" },
  ];
  const counts = crowds.slice(0, Math.max(mostPeople + 1, 12));
  return card("People per frame", "All tracks, at any range.", histogram({ counts, step: 1, low: -0.5, marks }));
}

function speedsCard() {
  const { speeds: counts, speedStep: step } = site.histograms;
  return card("People's speeds", "Every person in every frame.", histogram({ counts, step, unit: " m/s" }));
}

function spread(values, unit, ...marks) {
  const median = quantile(values, 0.5);
  marks.push({ at: median, label: `median ${shown(median)}`, tone: "ours" });
  return histogram({ counts: binned(values, 0.1, 26), step: 0.1, unit, marks });
}

function pacesCard(opened) {
  const paces = numbers(valuesIn(site.columns.pace_m_s, opened));
  return paces.length > 0 && card("Walkers' speeds", "Each episode's median, while moving.", spread(paces, " m/s"));
}

function heightsCard(kept) {
  const heights = numbers(valuesIn(site.measurements.get("camera_height_m"), kept));
  const paper = { at: PAPER_CAMERA_HEIGHT_M, label: `paper ${PAPER_CAMERA_HEIGHT_M}`, tone: "theirs" };
  return heights.length > 0 && card("Camera heights", "Above the ground, in kept clips.", spread(heights, " m", paper));
}

function scaleCard(kept) {
  const [sources, doubts] = ["scale_source", "scale_spread"].map((name) => site.measurements.get(name));
  const rows = [...tally(valuesIn(sources, kept).filter(Boolean))].map(([label, value]) => {
    const own = kept.filter((row) => sources.at(row) === label);
    const spreads = numbers(valuesIn(doubts, own));
    return { label, value, text: `${counted(value, "clip")}, ±${percent(quantile(spreads, 0.5))}` };
  });
  return (
    rows.length > 0 && card("Where the metres come from", "The source of scale, and its usual spread.", bars(rows))
  );
}
