// A lesson's first page and its last.

/**
 * @param {Lesson} lesson
 * @param {Child[]} actions
 */
function drawOpening(lesson, actions) {
  const settings = lesson.settings.map((setting) => `SET ${setting.replace("=", " = ")};\n`).join("");
  return el("section", "essay",
    el("div", "", el("p", "lead", ...withWords(lesson.opening)),
      ...lesson.runs.map((run, side) => el("div", `design side${side}`, el("h2", "", ...withWords(run.label)), el("p", "", run.about))),
      el("p", "actions", ...actions)),
    el("pre", "", settings + lesson.script));
}

/**
 * What failed, what never ran and what survived: once if it is the same for both designs.
 * @param {Lesson} lesson
 */
function drawOutcomes({ runs }) {
  const same = JSON.stringify(runs[0].outcome) === JSON.stringify(runs[1].outcome);
  return runs.slice(0, same ? 1 : 2).map((run, side) => (!same || run.outcome.length > 0) && el("div", `outcome side${side}`,
    !same && el("h3", "", run.label),
    run.outcome.length === 0 && el("p", "", "Every statement succeeded."),
    ...run.outcome.map(({ says, text, alarm }) => el("div", alarm ? "finding alarm" : "finding", el("p", "", says), text !== "" && el("pre", "", text)))));
}

/** @param {Lesson} lesson */
function drawTotals({ counters, runs }) {
  return runs[0].totals.length > 0 && el("div", "totals", ...counters.map((name, i) => {
    const values = runs.map((run) => run.totals[i]);
    return el("div", "total", el("h3", "", ...withWords(name)), ...values.map((value, side) => el("div", `side${side}`,
      el("span", "label", runs[side].label), gauge(value / Math.max(...values, 1)), el("b", "", number(value)))));
  }));
}

/**
 * The heading and the text of the last page. A script that failed has no answer.
 * @param {Lesson} lesson
 */
function ending(lesson) {
  if (lesson.runs.some((run) => run.failed)) {
    return { title: "The script failed", text: lesson.stopped || "The counts include the work that failed, which need not have been the same rows in both designs." };
  }
  return lesson.stopped ? { title: "The recording stops here", text: lesson.stopped } : { title: "The answer", text: `${lesson.answer}\n\n${lesson.aside}`.trim() };
}

/**
 * @param {Lesson} lesson
 * @param {Child[]} actions
 */
function drawEnding(lesson, actions) {
  const { title, text } = ending(lesson);
  return el("section", "essay",
    el("div", "", el("h2", "", title), el("p", "lead", ...withWords(text)), ...drawOutcomes(lesson), el("p", "actions", ...actions)),
    drawTotals(lesson));
}
