// Choosing the page from the address, as in `#clips?split=test`.
"use strict";

const PAGES = new Map([
  ["overview", { draw: overviewPage, tab: "Overview" }],
  ["clips", { draw: listPage, tab: "Clips" }],
  ["clip", { draw: clipPage, under: "clips" }],
  ["gates", { draw: gatesPage, tab: "Gates" }],
  ["rollouts", { draw: rolloutsPage, tab: "Rollouts" }],
]);

const main = document.querySelector("main");
let visit = new AbortController();

const showError = (error) => fill(main, el("div.page", el("p.card.failing", { role: "alert" }, error.message)));

function pageName() {
  const [, asked] = location.hash.match(/^#?([^?]*)/);
  return PAGES.has(asked) ? asked : site.rollouts ? "rollouts" : "overview";
}

async function route() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const name = pageName();
  const { draw, under = name } = PAGES.get(name);
  const tab = ([page, { tab }]) =>
    tab && el(`a.${page}`, { href: `#${page}`, ariaCurrent: page === under ? "page" : null }, tab);
  fill(document.querySelector("nav"), [...PAGES].map(tab));
  rememberFilter(JSON.parse(sessionStorage.getItem(filterKey()) ?? "{}"));
  try {
    const page = await draw(addressValues(), signal);
    if (!signal.aborted) fill(main, page).scrollTop = 0;
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

async function start() {
  await loadSite();
  if (!site.gates.length) PAGES.delete("gates");
  if (!site.rollouts) PAGES.delete("rollouts");
  document.title = `${baseName(site.path)} · Footfall`;
  fill(document.querySelector("#dataset"), baseName(site.path));
  await restoreDraft();
  addEventListener("hashchange", route);
  await route();
}

start().catch(showError);
