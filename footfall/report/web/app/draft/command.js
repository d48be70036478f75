// The command that makes the draft real, in a bar under every page.
"use strict";

/** For a POSIX shell. Control codes are spelt out, since a terminal would act on them as they are pasted. */
function quoted(word) {
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  const spelt = (code) => `'$'\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}''`;
  return `'${word.replaceAll("'", "'\\''").replace(/\p{Cc}/gu, spelt)}'`;
}

/** A release cannot change, so its command judges a copy. That is named after the flags, and so is always new. */
function judgeCommand() {
  const flags = [
    ...entriesOf("limit").map(([name, limit]) => quoted(`--${name.replaceAll("_", "-")}`) + `=${limit}`),
    ...entriesOf("clip").map(([id, excluded]) => `--${excluded ? "exclude" : "include"}=${quoted(id)}`),
  ].join(" ");
  if (!site.isRelease) return `footfall judge ${quoted(site.path)} ${flags}`;
  const hash = [...flags].reduce((hash, sign) => (31 * hash + sign.codePointAt(0)) % 36 ** 5, 0);
  const copy = `judged-${hash.toString(36)}`;
  const merge = `footfall merge ${quoted(site.path)} --out ${copy}${site.isMixed ? " --mix-settings" : ""}`;
  return `${merge} && footfall judge ${copy} ${flags}`;
}

function drawDraft() {
  const footer = document.querySelector("footer");
  const kept = draft.verdicts.filter((verdict) => !verdict.length).length;
  const waiting = draft.changed.filter((row) => String(draft.verdicts[row]) === NEEDS_INGEST).length;
  const summary = el(
    "div",
    el("strong", `${shown(site.stats.kept)} → ${shown(kept)} kept`),
    el(
      "a",
      { href: address("clips", { verdict: "~changed" }) },
      `${counted(draft.changed.length, "verdict")} would change`,
    ),
    waiting > 0 && el("span.note", `${shown(waiting)} would need ingest`),
    site.isRelease && el("span.note", "A release is judged in a copy."),
  );
  const code = el("code", { title: "Nothing changes until you run this" }, withFlags(judgeCommand()));
  const copy = el("button.primary", { name: "copy", onclick: copyCommand }, "Copy");
  fill(footer, draft.isShown && [summary, code, copy, el("button", { onclick: discardDraft }, "Discard")]);
  footer.hidden = !draft.isShown;
}

/** Once it is copied it may be run, so the bar stays even if all is moved back: its command is then the undoing. */
async function copyCommand() {
  await editDraft(() => (draft.copied = true));
  const [code, button] = ["footer code", "footer .primary"].map((selector) => document.querySelector(selector));
  // A page from another machine has no clipboard, unless it came by HTTPS.
  if (navigator.clipboard) await navigator.clipboard.writeText(code.textContent);
  else getSelection().selectAllChildren(code);
  fill(button, navigator.clipboard || document.execCommand("copy") ? "Copied" : "Selected");
}
