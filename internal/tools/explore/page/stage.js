// A step. For each design: its counts, its sentence, and right under that the card
// in which the step happens. The other cards come after.

/**
 * @param {Step} step
 * @returns {Drawing}
 */
function drawStatement(step) {
  return {
    about: step.failed ? "failed" : "",
    body: [el("pre", "", shared(step.statement) ?? ""), step.message !== undefined && el("pre", "message", step.message)],
  };
}

/** @type {Record<View, {title: string, draw: (step: Step, other: Step) => Drawing}>} */
const VIEWS = {
  "": { title: "Statement", draw: drawStatement },
  input: { title: "Input", draw: drawInput },
  slot: { title: "Slot and buffer", draw: drawHolding },
  page: { title: "Page", draw: drawPage },
  wal: { title: "WAL", draw: drawLog },
  index: { title: "Index", draw: drawTree },
  crash: { title: "Crash", draw: drawCrash },
};

/**
 * @param {Lesson} lesson
 * @param {Stop} stop
 * @param {number} side
 * @param {Child[]} name
 */
function drawHead(lesson, { stands, before }, side, name) {
  const step = stands[side];
  const sql = el("code", "sql", shared(step.statement) ?? "");
  sql.title = sql.textContent;
  return keyed(`head${side}`, el("section", `head side${side}`,
    el("div", "title", el("h2", "", ...name), sql),
    el("div", "counts", ...lesson.counters.map((counter, i) => {
      const gain = step.counts[i] - before[side].counts[i];
      return el("div", "", el("b", "", number(step.counts[i])), el("em", "", gain > 0 && `+${number(gain)}`), el("small", "", counter));
    }))));
}

/**
 * @param {Stop} stop
 * @param {number} side
 * @param {Child} folding what opens or closes a fold here
 */
function drawSentence({ frame }, side, folding) {
  const step = frame.steps[side];
  if (!step) return keyed(`tell${side}`, el("section", `tell side${side}`, el("p", "says muted", "Nothing to do here: it waits for the other design.")));
  const named = step.go !== "" && !frame.folded;
  return keyed(`tell${side}`, el("section", `tell side${side}${step.failed ? " failed" : ""}`,
    el("p", "says", ...withWords(step.says)),
    Boolean(step.also) && el("p", "also", ...withWords(step.also ?? "")),
    el("p", "names-of", folding, ...(named ? ["Go ", el("code", "", step.go), " PostgreSQL ", el("code", "", step.postgres)] : []))));
}

/**
 * @param {View} view
 * @param {Stop} stop
 * @param {number} side
 */
function drawCard(view, { frame, stands }, side) {
  const step = frame.steps[side];
  const drawing = VIEWS[view].draw(step ?? { ...stands[side], changed: [] }, stands[1 - side]);
  const state = step?.view === view ? ` active${step.failed ? " failed" : ""}` : "";
  return keyed(`${view}${side}`, el("section", `card ${view || "statement"}-view side${side}${state}`,
    el("div", "title", el("h3", "", VIEWS[view].title), el("span", "about", drawing.about), drawing.legend !== undefined && legend(drawing.legend)),
    el("div", "body", ...drawing.body)));
}

/**
 * The cards in which a step does not happen.
 * @param {Lesson} lesson
 * @param {Stop} stop
 * @param {number} side
 */
function drawOtherCards(lesson, stop, side) {
  return el("div", "others", ...lesson.views.filter((view) => view !== stop.stands[side].view).map((view) => drawCard(view, stop, side)));
}

/**
 * The entries of the glossary that a design's sentence is the first to use.
 * @param {Lesson} lesson
 * @param {Stop[]} stops up to this one
 * @param {number} side
 */
function newWords(lesson, stops, side) {
  const sentences = stops.flatMap(({ frame }, i) => frame.steps.slice(0, i === stops.length - 1 ? side + 1 : 2)
    .map((step, s) => (step ? `${lesson.runs[s].label} ${step.says} ${step.also ?? ""}` : "")));
  const latest = usesOfWords(sentences.pop() ?? "");
  const known = usesOfWords([...new Set(sentences)].join("\n"));
  return [...latest.keys()].filter((entry) => !known.has(entry));
}

/** Scrolls each card that is too small for its picture to where the step happens. */
function showWhatMatters() {
  for (const box of document.querySelectorAll(".hex, .card .body")) {
    const node = [".part:has(.data mark)", ".now", ".node.split", ".node.descent:last-of-type", ".flushing"]
      .map((selector) => box.querySelector(selector)).find(Boolean);
    if (node) bringIntoView(node, box);
  }
}
