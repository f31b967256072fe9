// Searches and filters the rules, and opens the one that the address names.

/**
 * What `search.rs` wrote. The scores are worked out already, so a search only adds them up.
 * @typedef {object} Index
 * @property {[string, string][]} compounds
 * @property {Record<string, string | null>} stems
 * @property {Record<string, string[]>} synonyms
 * @property {number} synonymWeight
 * @property {Record<string, [number, number][]>} scores
 */

/** How many rules are shown for their score alone, without having the very words. */
const BEST = 30;

const form = /** @type {HTMLFormElement} */ (document.querySelector("#rules form"));
const count = /** @type {HTMLOutputElement} */ (form.querySelector("output"));
const found = /** @type {HTMLElement} */ (document.querySelector("#found"));
const servers = [...field("server").querySelectorAll("option")].slice(1).map((it) => it.value);

/** @type {Index} */
const index = JSON.parse(form.dataset.index ?? "");
const stems = new Map(Object.entries(index.stems));
const synonyms = new Map(Object.entries(index.synonyms));
const scores = new Map(Object.entries(index.scores));

const rules = all(document, ".rule").map((element, place) => {
  const isGeneric = !element.matches(".check");
  const head = isGeneric ? all(element, ":scope > :not(.check)").map(textOf).join(" ") : "";
  const checks = isGeneric ? all(element, ".check") : [element];
  return {
    element,
    place,
    suite: element.closest("section")?.id,
    // Keeps its place in the suite, while it is among those found.
    home: new Text(),
    checks: checks.map((check) => ({
      element: check,
      chips: all(check, ".chip"),
      text: `${check.id.toLowerCase()} ${head} ${textOf(check)}`,
    })),
  };
});
/** @typedef {(typeof rules)[number]} Rule */

/** @type {Rule[]} */
let moved = [];

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(parent, selector) {
  return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)]);
}

/** @param {string} name */
function field(name) {
  return /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
}

/** @param {Element} element */
function textOf(element) {
  return (element.textContent ?? "").toLowerCase();
}

/**
 * A word that no rule has is read as a known word that is all of it but a short ending.
 * @param {string} word
 * @returns {string[]}
 */
function stemOf(word) {
  const known = stems.get(word);
  if (known !== undefined) return known === null ? [] : [known];
  for (let end = word.length; end >= Math.max(4, word.length - 4); end--) {
    const start = word.slice(0, end);
    const stem = scores.has(start) || synonyms.has(start) ? start : stems.get(start);
    if (stem) return [stem];
  }
  return [];
}

/**
 * @param {string} question
 * @returns {number[]} The score of each rule, by its place.
 */
function score(question) {
  const joined = index.compounds.reduce((text, pair) => text.replaceAll(...pair), question);
  const words = joined.match(/[\p{L}\p{N}]+/gu) ?? [];
  const withParts = words.flatMap((word) => [word, ...word.split(/(?<=[a-z])(?=[A-Z])/)]);
  const own = withParts.flatMap((word) => stemOf(word.toLowerCase()));
  const others = own.flatMap((stem) => synonyms.get(stem) ?? []);
  const weights = new Map(others.map((stem) => [stem, index.synonymWeight]));
  for (const stem of own) weights.set(stem, 1);

  const totals = rules.map(() => 0);
  for (const [stem, weight] of weights) {
    for (const [place, earned] of scores.get(stem) ?? []) totals[place] += weight * earned;
  }
  return totals;
}

/**
 * The best first: those with the whole phrase, then by score. Any that has every word is kept.
 * @param {Rule[]} candidates
 * @param {string} question
 * @param {string} loose What of it is neither quoted nor an id.
 * @returns {Rule[]}
 */
function rank(candidates, question, loose) {
  const totals = score(question);
  const phrase = loose.trim().toLowerCase();
  const words = phrase.split(/\s+/);
  const isSeveralWords = /[^\p{L}\p{N}]/u.test(phrase);
  const hits = candidates.map((rule) => {
    const hasAll = rule.checks.some(({ text }) => words.every((word) => text.includes(word)));
    const hasPhrase = isSeveralWords && rule.checks.some(({ text }) => text.includes(phrase));
    return { rule, hasAll, hasPhrase, total: totals[rule.place] };
  });
  hits.sort((a, b) => Number(b.hasPhrase) - Number(a.hasPhrase) || b.total - a.total);
  return hits.filter((it, at) => it.hasAll || (at < BEST && it.total > 0)).map((it) => it.rule);
}

/** @param {HTMLElement[]} chips One for each server. */
function endedAsWanted(chips) {
  const [server, outcome] = [field("server").value, field("outcome").value];
  const ends = (server ? [chips[servers.indexOf(server)]] : chips).map((chip) => chip.dataset);
  return (
    ends.some((end) => (outcome ? end.outcome === outcome : "outcome" in end)) &&
    (!field("differences").checked || ends.some((end) => "differs" in end))
  );
}

/** @param {Rule[]} best */
function putFirst(best) {
  // Leaving the search box is a change too, and the rule that is being clicked must not move.
  if (best.length === moved.length && best.every((rule, at) => rule === moved[at])) return;
  for (const { home, element } of moved) home.replaceWith(element);
  for (const { home, element } of best) {
    element.replaceWith(home);
    found.append(element);
  }
  moved = best;
}

/** @returns {void} */
function filter() {
  const [question, suite] = [field("search").value.trim(), field("suite").value];
  const exact = /"([^"]*)"|\S*(?:::|@)\S*/g;
  const required = [...question.matchAll(exact)].map((it) => (it[1] ?? it[0]).toLowerCase());
  for (const rule of rules) {
    for (const { element, chips, text } of rule.checks) {
      element.hidden =
        (suite !== "" && rule.suite !== `suite-${suite}`) ||
        !required.every((part) => text.includes(part)) ||
        !endedAsWanted(chips);
    }
    rule.element.hidden = rule.checks.every(({ element }) => element.hidden);
  }
  const candidates = rules.filter(({ element }) => !element.hidden);

  putFirst(question ? rank(candidates, question, question.replace(exact, "")) : []);
  found.classList.toggle("searching", question !== "");
  count.value = `${(question ? moved : candidates).length} of ${rules.length} rules`;
}

/** @returns {void} */
function openLinked() {
  const linked = all(document, ".rule, .check").find(({ id }) => location.hash === `#${id}`);
  if (!linked) return;
  if (linked.closest("[hidden], .searching ~ section")) {
    form.reset();
    filter();
  }
  for (const it of [linked, linked.closest(".rule")]) it?.setAttribute("open", "");
  linked.scrollIntoView();
}

/** @param {HTMLElement} link A part of the scorecard or of the grid. */
function filterBy({ dataset }) {
  form.reset();
  for (const name of ["suite", "server", "outcome"]) field(name).value = dataset[name] ?? "";
  field("differences").checked = "differences" in dataset;
  filter();
}

/** @returns {void} */
function refilter() {
  filter();
  // The form sticks to the top of the window, and the best results may be far above it.
  if (found.getBoundingClientRect().top < 0) found.scrollIntoView();
}

for (const link of all(document, "a.filter")) link.addEventListener("click", () => filterBy(link));
form.addEventListener("input", refilter);
form.addEventListener("change", filter);
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", openLinked);
form.hidden = false;
filter();
openLinked();
