// "Change it": the editor of a live page, and the engine that records again. A
// change travels as a query, in the address too, and nothing runs until Run is pressed.

/** @typedef {{lesson: string, script: string, designs: string[], settings: string[]}} Change */
/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

const editor = /** @type {HTMLDialogElement} */ (byID("editor"));
const scriptBox = /** @type {HTMLTextAreaElement} */ (byID("script"));
const settingsBox = /** @type {HTMLInputElement} */ (byID("settings"));

/** @type {Promise<{module: WebAssembly.Module, worker: string}> | undefined} */
let engine;

/** @type {AbortController | undefined} */
let running;

/** @type {() => string[]} */
let readDesigns;

/** @type {Change} */
const REHEARSAL = { lesson: "yours", script: "CREATE TABLE t AS SELECT 1", designs: ["pg18", "v25"], settings: [] };

async function loadEngine() {
  const { wasm, worker } = /** @type {{wasm: string, worker: string}} */ (embedded("engine"));
  const text = atob(wasm);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const bytes = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  return { module: await WebAssembly.compile(bytes), worker: URL.createObjectURL(new Blob([worker], { type: "text/javascript" })) };
}

/**
 * Each run has a worker of its own, so nothing is left of one that was stopped or has failed.
 * @param {Change} change
 * @param {AbortSignal} signal
 * @returns {Promise<Recording>}
 */
async function record(change, signal) {
  const loaded = await (engine ??= loadEngine());
  signal.throwIfAborted();
  const worker = new Worker(loaded.worker);
  const send = worker.postMessage.bind(worker);
  try {
    /** @type {Reply} */
    const { recorded, told } = await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.addEventListener("message", (event) => resolve(event.data));
      worker.addEventListener("error", (event) => {
        event.preventDefault();
        reject(new Error(event.message));
      });
      send({ engine: loaded.module, change: JSON.stringify(change) });
    });
    if (recorded === undefined) throw new Error(told || "The engine ended without a recording.");
    return JSON.parse(recorded);
  } finally {
    worker.terminate();
  }
}

/** The lesson on view, as the page came with it. */
function unchanged() {
  return original.lessons.find((l) => l.name === lesson.name) ?? lesson;
}

/**
 * @param {string} query which holds only what differs from the lesson
 * @returns {Change}
 */
function fromQuery(query) {
  const { name, script, runs, settings } = unchanged();
  const given = new URLSearchParams(query);
  return {
    lesson: name,
    script: given.get("sql") ?? script,
    designs: [given.get("a") ?? runs[0].design, given.get("b") ?? runs[1].design],
    settings: given.has("set") ? splitSettings(given.get("set") ?? "") : settings,
  };
}

/** @param {Change} change */
function toQuery({ script, designs, settings }) {
  const query = new URLSearchParams({ a: designs[0], b: designs[1] });
  if (settings.join(";") !== unchanged().settings.join(";")) query.set("set", settings.join(";"));
  if (script !== unchanged().script) query.set("sql", script);
  return query.toString();
}

/** @param {string} text */
function splitSettings(text) {
  return text.split(";").map((setting) => setting.trim()).filter(Boolean);
}

/**
 * A list if the engine names the values that a setting takes, and otherwise a text box.
 * @param {string} label
 * @param {Knob | undefined} knob
 * @param {string} value
 * @param {string} [otherwise] what holds if it is left empty
 * @returns {Control}
 */
function drawControl(label, knob, value, otherwise) {
  const choices = /^Available values: (.*)\.$/.exec(knob?.hint ?? "")?.[1].split(", ");
  const control = document.createElement(choices ? "select" : "input");
  if (choices && otherwise !== undefined) control.append(new Option(otherwise, ""));
  if (choices) control.append(...[...new Set([...choices, value])].filter(Boolean).map((choice) => new Option(choice, choice)));
  else control.setAttribute("placeholder", otherwise ?? "");
  control.value = value;
  control.ariaLabel = label;
  return control;
}

/**
 * The table of settings, with a column for each design.
 * @param {string[]} designs as --designs spells them
 */
function drawKnobs(designs) {
  const { runs } = unchanged();
  const given = designs.map((design) => new Map(design.split("+").slice(1).map((setting) => {
    const [name, ...value] = setting.split("=");
    return [name, value.join("=")];
  })));
  const [designKnob, ...knobs] = runs[0].knobs;
  const names = [...new Set([...knobs.map((knob) => knob.name), ...given.flatMap((settings) => [...settings.keys()])])];
  const columns = designs.map((design, side) => {
    const which = side === 0 ? "first" : "second";
    const choice = drawControl(`The ${which} design`, designKnob, design.split("+")[0]);
    const controls = names.map((name) => {
      const knob = runs[side].knobs.find((k) => k.name === name);
      const known = knob && choice.value === runs[side].design;
      return drawControl(`${name} of the ${which} design`, knob, given[side].get(name) ?? "", known ? `as it is: ${knob.value}` : "as it is");
    });
    choice.addEventListener("change", () => keepingFocus(() => drawKnobs(readDesigns())));
    return [keyed(which, choice), ...controls];
  });
  byID("knobs").replaceChildren(...["design", ...names].flatMap((name, row) => [
    el("code", "", name.replace(/^tamsim\./, "")), ...columns.map((column, side) => el("span", `side${side}`, column[row]))]));
  readDesigns = () => columns.map(([choice, ...controls]) => [
    choice.value, ...controls.flatMap(({ value }, i) => (value.trim() === "" ? [] : [`${names[i]}=${value.trim()}`]))].join("+"));
}

/** @returns {Change} */
function readChange() {
  return { lesson: lesson.name, script: scriptBox.value, designs: readDesigns(), settings: splitSettings(settingsBox.value) };
}

/**
 * @param {string} text
 * @param {boolean} alarm
 */
function setStatus(text, alarm = false) {
  byID("status").textContent = text;
  byID("status").classList.toggle("message", alarm);
  byID("run").textContent = running ? "Stop" : "Run";
}

/** @param {string} query */
function fillEditor(query) {
  const change = fromQuery(query);
  scriptBox.value = change.script;
  settingsBox.value = change.settings.join("; ");
  drawKnobs(change.designs);
  setStatus("");
}

async function runChange() {
  const change = readChange();
  running = new AbortController();
  const { signal } = running;
  setStatus("Recording…");
  try {
    const result = await record(change, signal);
    changedRun = { name: change.lesson, query: toQuery(change), recording: result };
    running = undefined;
    editor.close();
    history.pushState(null, "", `#${change.lesson}/1?${changedRun.query}`);
    followAddress();
  } catch (error) {
    running = undefined;
    if (signal.aborted) setStatus("Stopped. Nothing was recorded.");
    else setStatus(error instanceof Error ? error.message : String(error), true);
  }
}

async function copyLink() {
  showAddress(`#${lesson.name}/1?${toQuery(readChange())}`);
  try {
    await navigator.clipboard.writeText(location.href);
    setStatus("The link is copied. It opens this form, and waits for Run.");
  } catch {
    setStatus("The link is in the address bar. It opens this form, and waits for Run.");
  }
}

edit = (query) => {
  play(false);
  running?.abort();
  fillEditor(query);
  if (!editor.open) editor.showModal();
  // A browser compiles each function when it is first called, so the engine rehearses
  // on a statement of its own while the reader types. A failure shows on Run.
  if (!engine) record(REHEARSAL, new AbortController().signal).catch(() => {});
};

byID("change").addEventListener("click", () => edit?.(currentQuery()));
byID("run").addEventListener("click", () => (running ? running.abort() : runChange()));
byID("reset").addEventListener("click", () => fillEditor(""));
byID("share").addEventListener("click", copyLink);
byID("close").addEventListener("click", () => editor.close());
editor.addEventListener("close", () => {
  if (editor.open) return; // it has been opened again since
  running?.abort();
  showAddress(address(position));
});
editor.addEventListener("keydown", (event) => {
  const submits = event.key === "Enter" && (event.ctrlKey || event.metaKey || event.target instanceof HTMLInputElement);
  if (submits && !running) void runChange();
});
