// The timeline: a lesson's frames in a row, with the folds that the reader has
// opened replaced by what is in them.

/**
 * A frame in its place on the timeline.
 * @typedef {object} Stop
 * @property {string} id its address: 12, or 12.5 for the fifth within that fold
 * @property {Frame} frame
 * @property {Step[]} before where each design stood
 * @property {Step[]} stands and where it stands now
 */

/** @param {Lesson} lesson */
function blankStep(lesson) {
  /** @type {Step} */
  const step = {
    says: "", go: "", postgres: "", view: lesson.views[0] ?? "", statement: 0, counts: lesson.counters.map(() => 0),
    input: 0, holding: 0, page: 0, changed: [], copies: [], tree: 0,
    log: { records: [], states: "", earlier: 0, current: 0, flushed: "" },
  };
  return step;
}

/**
 * What is in a fold. If the page had no room for all of it, a last frame stands
 * for the rest.
 * @param {Frame} fold
 * @returns {Frame[]}
 */
function inside(fold) {
  const inner = fold.inner ?? [];
  const missing = (fold.folded ?? 0) - inner.reduce((sum, frame) => sum + (frame.folded ?? 1), 0);
  if (missing === 0) return inner;
  const says = `The same goes on for ${count(missing, "more step")}. This one shows where they end.`;
  return [...inner, { row: fold.row, folded: missing, steps: fold.steps.map((step) => step && { ...step, says, also: "", changed: [] }) }];
}

/**
 * @param {Lesson} lesson
 * @param {Set<string>} opened the ids of folds
 */
function layOut(lesson, opened) {
  /** @type {Stop[]} */
  const stops = [];
  let stands = [blankStep(lesson), blankStep(lesson)];
  /**
   * @param {Frame[]} frames
   * @param {string} prefix
   */
  const add = (frames, prefix) => frames.forEach((frame, i) => {
    const id = prefix + (i + 1);
    if (frame.inner && opened.has(id)) {
      add(inside(frame), `${id}.`);
      return;
    }
    const before = stands;
    stands = frame.steps.map((step, side) => step ?? before[side]);
    stops.push({ id, frame, before, stands });
  });
  add(lesson.frames, "");
  return stops;
}

/**
 * A lane for each design, with a mark wherever it acts.
 * @param {Stop[]} stops
 */
function drawTicks(stops) {
  /** @type {Map<string, string>} */
  const paths = new Map();
  stops.forEach(({ id, frame }, i) => frame.steps.forEach((step, side) => {
    const kind = `side${side}${frame.folded ? " folded" : ""}${id.includes(".") ? " opened" : ""}`;
    if (step) paths.set(kind, `${paths.get(kind) ?? ""}M${i + 0.6} ${side + 0.1}h.8v.8h-.8z`);
  }));
  return svg("svg", { viewBox: `0 0 ${stops.length + 1} 2`, preserveAspectRatio: "none", "aria-hidden": "true" },
    ...[...paths].map(([kind, d]) => svg("path", { class: kind, d })));
}

/**
 * A sign for each failure. One that lies beyond the page's last step is on the last page.
 * @param {Lesson} lesson
 * @param {Stop[]} stops
 * @param {(position: number) => void} jump
 */
function drawFailures(lesson, stops, jump) {
  const failures = stops.flatMap(({ frame }, i) => {
    const step = frame.steps.find((s) => s?.failed);
    return step ? [{ position: i + 1, says: step.says, text: step.message ?? "" }] : [];
  });
  const alarm = lesson.runs.flatMap((run) => run.outcome).find((finding) => finding.alarm);
  if (failures.length === 0 && alarm) failures.push({ position: stops.length + 1, ...alarm });
  return failures.map(({ position, says, text }) => {
    const sign = button("!", () => jump(position));
    const tell = () => explain(() => sign.getBoundingClientRect(), el("b", "", says), el("pre", "", text));
    sign.className = "failure";
    sign.ariaLabel = says;
    sign.style.left = `${(100 * position) / (stops.length + 1)}%`;
    sign.addEventListener("pointerenter", tell);
    sign.addEventListener("focus", tell);
    sign.addEventListener("pointerleave", pointerLeaves);
    sign.addEventListener("blur", hideReadout);
    return sign;
  });
}
