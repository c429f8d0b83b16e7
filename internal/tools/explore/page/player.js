// The player. The address is its whole state: #lesson/step, where step 0 is the
// question, and the step after the last frame is the answer. A lesson that the
// reader has changed has that change after a question mark.

const PLAY_MILLISECONDS = 1800;
const scrub = /** @type {HTMLInputElement} */ (byID("scrub"));

// A narrow screen has room for one design's sentence and card, so they take turns.
const oneAtATime = matchMedia("(max-width: 859px)");

let lesson = original.lessons[0];
/** @type {Set<string>} */
let opened = new Set();
/** @type {Stop[]} */
let stops = [];
let position = 0;
let turn = 0;
let timer = 0;

/**
 * The change that was last run, as the address spells it, and what came of it.
 * @type {{name: string, query: string, recording: Recording} | undefined}
 */
let changedRun; // oxlint-disable-line no-unassigned-vars -- change.js sets it

/**
 * Shows the editor. Only a live page has one.
 * @type {((query: string) => void) | undefined}
 */
let edit; // oxlint-disable-line no-unassigned-vars -- change.js sets it

function lastPosition() {
  return stops.length + 1;
}

function currentQuery() {
  return recording === changedRun?.recording ? changedRun.query : "";
}

/** @param {number} at a position */
function address(at) {
  const step = stops[at - 1]?.id ?? (at === 0 ? 0 : lesson.frames.length + 1);
  return `#${lesson.name}/${step}${currentQuery() && `?${currentQuery()}`}`;
}

/** The designs that take a step here, or wait for the other. */
function movers() {
  return [0, 1].filter((side) => stops[position - 1]?.frame.steps[side]);
}

function placeName() {
  const stop = stops[position - 1];
  if (!stop) return position === 0 ? "Question" : "Answer";
  return `Step ${stop.id} of ${lesson.frames.length}${stop.frame.row ? ` · row ${number(stop.frame.row)}` : ""}`;
}

/** @param {string} id of a step, or else the nearest end */
function positionOf(id) {
  const found = stops.findIndex((stop) => stop.id === id || stop.id.startsWith(`${id}.`) || id.startsWith(`${stop.id}.`));
  return found < 0 && parseInt(id, 10) > 0 ? lastPosition() : found + 1;
}

/** @param {string} id the step to go to, once the timeline is laid out anew */
function refold(id) {
  stops = layOut(lesson, opened);
  byID("ticks").replaceChildren(drawTicks(stops), ...drawFailures(lesson, stops, jump));
  scrub.max = String(lastPosition());
  jump(positionOf(id));
}

/** @param {Stop} stop */
function drawFolding({ id, frame }) {
  const around = id.slice(0, Math.max(id.lastIndexOf("."), 0));
  const open = frame.inner !== undefined && keyed("fold", button(`Open the ${count(frame.folded ?? 0, "step")}`, () => {
    opened.add(id);
    refold(id);
  }));
  const close = around !== "" && keyed("fold", button("Fold again", () => {
    opened.delete(around);
    refold(around);
  }));
  const full = frame.folded !== undefined && !open && "The page has no room for these steps. Record fewer rows to see each. ";
  return el("span", "folding", open, full, close);
}

/** @param {number} side */
function drawName(side) {
  const { label: design } = lesson.runs[side];
  if (!oneAtATime.matches) return withWords(design);
  const choice = keyed("turn", button(design, () => {
    turn = side;
    draw();
  }));
  choice.ariaPressed = String(side === turn);
  return [choice];
}

/** @param {Stop} stop */
function drawStep(stop) {
  const sides = oneAtATime.matches ? [turn] : [0, 1];
  byID("stage").replaceChildren(
    ...[0, 1].map((side) => drawHead(lesson, stop, side, drawName(side))),
    ...sides.map((side) => drawSentence(stop, side, drawFolding(stop))),
    ...sides.map((side) => drawCard(stop.stands[side].view, stop, side)));
  byID("rest").replaceChildren(...sides.map((side) => el("div", `side${side}`,
    drawWords(newWords(lesson, stops.slice(0, position), side)), drawOtherCards(lesson, stop, side))));
  showWhatMatters();
  return sides.map((side) => (stop.frame.steps[side] ? `${lesson.runs[side].label}: ${stop.stands[side].says}` : "")).join(" ");
}

function drawEssay() {
  const next = original.lessons[original.lessons.findIndex((l) => l.name === lesson.name) + 1];
  const change = edit !== undefined && button("Change it", () => edit?.(currentQuery()));
  byID("prose").replaceChildren(position === 0
    ? drawOpening(lesson, [link("Start →", address(1)), change])
    : drawEnding(lesson, [next !== undefined && link(`Next: ${next.title} →`, `#${next.name}/0`), change]));
  return position === 0 ? lesson.opening : Object.values(ending(lesson)).join(". ");
}

function draw() {
  const stop = stops[position - 1];
  hideReadout();
  keepingFocus(() => {
    for (const id of ["prose", "stage", "rest"]) byID(id).replaceChildren();
    byID("spoken").textContent = stop ? drawStep(stop) : drawEssay();
  });
  scrub.value = String(position);
  scrub.ariaValueText = placeName();
  byID("place").textContent = placeName();
  byID("place").setAttribute("href", address(position));
}

/**
 * @param {number} target
 * @param {number} mover which of the designs that move there is shown first: 0, or -1 for the last
 */
function go(target, mover = 0) {
  position = Math.max(0, Math.min(target, lastPosition()));
  turn = movers().at(mover) ?? 0;
  if (position === lastPosition()) play(false);
  draw();
}

/** @param {1 | -1} by */
function advance(by) {
  if (oneAtATime.matches && movers().includes(turn + by)) {
    turn += by;
    draw();
  } else {
    go(position + by, Math.min(by, 0));
  }
}

/** @param {boolean} on */
function play(on) {
  clearInterval(timer);
  timer = on ? setInterval(() => advance(1), PLAY_MILLISECONDS) : 0;
  byID("play").ariaPressed = String(on);
  if (on && position === lastPosition()) go(1);
  else if (on) advance(1);
}

/** @param {number} target */
function jump(target) {
  play(false);
  go(target);
}

/** @param {1 | -1} by */
function stepBy(by) {
  play(false);
  advance(by);
}

let knownAddress = ""; // the last that was followed or shown

/**
 * Changes the address, unless the reader has just given one that is yet to be followed.
 * @param {string} hash
 */
function showAddress(hash) {
  if (location.hash !== knownAddress) return;
  history.replaceState(null, "", hash);
  knownAddress = location.hash;
}

// Browsers limit how often a page may change its address, so scrubbing and a
// key that is held down change it only once they rest.
let addressTimer = 0;
new MutationObserver(() => {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    if (!document.querySelector("dialog[open]")) showAddress(address(position));
  }, 100);
}).observe(byID("place"), { childList: true });

function followAddress() {
  knownAddress = location.hash;
  const [, name, step, query] = /^#?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  const hasRun = changedRun?.name === name && changedRun.query === query;
  recording = hasRun && changedRun ? changedRun.recording : original;
  lesson = recording.lessons.find((l) => l.name === name) ?? recording.lessons[0];
  document.title = `${lesson.title} · tamsim explore`;
  byID("question").replaceChildren(lesson.question, hasRun ? el("small", "", " with your changes") : "");
  byID("lessons").replaceChildren(...original.lessons.map((l) => {
    const node = link(l.title, `#${l.name}/0`);
    node.ariaCurrent = l.name === lesson.name ? "page" : null;
    return node;
  }));
  bringIntoView(byID("lessons").querySelector("[aria-current]"), byID("lessons"));
  const path = step.split(".");
  opened = new Set(path.slice(1).map((_, i) => path.slice(0, i + 1).join(".")));
  const waits = edit !== undefined && query !== "" && !hasRun;
  refold(waits ? "0" : step);
  if (waits) edit?.(query);
  else document.querySelector("dialog")?.close();
}

document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || event.altKey || event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
  const pressable = event.target instanceof Element && event.target.matches("button, summary");
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => stepBy(-1),
    ArrowRight: () => stepBy(1),
    PageUp: () => stepBy(-1), // which is what a presenter's remote sends
    PageDown: () => stepBy(1),
    Home: () => jump(0),
    End: () => jump(lastPosition()),
    Escape: hideReadout,
    " ": pressable ? undefined : () => play(timer === 0),
  };
  const action = actions[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
byID("back").addEventListener("click", () => stepBy(-1));
byID("forward").addEventListener("click", () => stepBy(1));
byID("play").addEventListener("click", () => play(timer === 0));
scrub.addEventListener("input", () => jump(scrub.valueAsNumber));
byID("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
});
halfBlocks.addEventListener("change", draw);
oneAtATime.addEventListener("change", () => go(position));
addEventListener("hashchange", followAddress);
addEventListener("DOMContentLoaded", followAddress);
