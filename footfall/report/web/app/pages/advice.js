// What a clip lacks, and how to get it.
"use strict";

const SHORTEST_CLIP_S = 3;
const REPEAT = "repeat the ingest command that made this dataset";

/** About its verdict, and the episode that it may lack. */
function verdictAdvice(clip) {
  const [stored, drafted] = [draft.stored[clip.row], draft.verdicts[clip.row]];
  if (stored.includes(TOO_SHORT)) {
    const seconds = Math.round(10 * (clip.end_s - clip.start_s)) / 10;
    const cause = `This shot lasts only ${seconds} s, so nothing was measured, and no threshold can keep it.`;
    if (seconds < SHORTEST_CLIP_S) return `${cause} Ingest cannot use less than ${SHORTEST_CLIP_S} s.`;
    return `${cause} To use it, ${REPEAT} with --shortest-seconds ${seconds} and all of its sources.`;
  }
  if (stored.includes("lost")) return "Its episode was in a damaged shard. Repeat the command that made it.";
  if (drafted.includes(NEEDS_INGEST)) {
    const first = [drafted.includes(EXCLUDED) && "include it", drafted !== stored && "run the command below"];
    const steps = [...first.filter(Boolean), `${REPEAT}, without --until`].join(", then ");
    const remedy = site.isRelease ? "A release has no video to finish it from." : `To finish it, ${steps}.`;
    return `No gate has rejected this clip, but it has not been through every stage. ${remedy}`;
  }
  if (clip.frames) return null;
  const remedy = `To see what ingest makes of it, ${REPEAT} with --keep-rejected.`;
  return `No episode was stored. ${clip.gating === null ? "" : remedy}`;
}

/** About what the site holds. */
function siteAdvice(clip, footage) {
  const again = `write the site again with --clips=${quoted(clip.name)}`;
  const lost = site.isRelease
    ? "A release holds no video."
    : "The source video is missing, retimed, or on another machine (see --fetch-videos).";
  const linked = footage
    ? "so the source's own file plays, with no masks"
    : "and a server cannot show the source's file";
  return [
    clip.frames > 0 && !clip.script && `This site does not hold the episode. For that, ${again}`,
    clip.origin === "video" && !clip.film && !clip.link && `This site has no copy of the video. ${lost}`,
    clip.link && !clip.film && `This site has no copy of the video, ${linked}. For one, ${again}`,
    clip.film && clip.frames > 0 && !footage.masked.length && "The cache holds no masks for this clip.",
  ];
}
