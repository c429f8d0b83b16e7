// A flame graph is nested boxes, each with a button that stands for its function.

/** @param {Element | null | undefined} box */
function buttonOf(box) {
  return box?.querySelector("button") ?? undefined;
}

/**
 * Zooming marks the path from the root to the chosen box. The style sheet widens
 * what is on it, and hides what is beside it.
 * @param {Element} flame
 * @param {HTMLElement} button
 */
function zoom(flame, button) {
  for (const old of flame.querySelectorAll(".path")) old.classList.remove("path");
  for (let box = button.parentElement; box && box !== flame; box = box.parentElement) box.classList.add("path");
}

/**
 * The function that an arrow leads to. Left and right keep to one depth.
 * @param {Element} flame
 * @param {HTMLButtonElement} button
 * @param {string} key
 */
function neighbour(flame, button, key) {
  const shown = [...flame.querySelectorAll("button")].filter((other) => other.checkVisibility());
  const row = shown.filter((other) => other.offsetTop === button.offsetTop);
  const callees = shown.filter((other) => other.parentElement?.parentElement === button.parentElement);
  /** @type {Record<string, HTMLButtonElement | undefined>} */
  const targets = {
    ArrowLeft: row[row.indexOf(button) - 1] ?? button,
    ArrowRight: row[row.indexOf(button) + 1] ?? button,
    ArrowUp: button === shown[0] ? button : buttonOf(button.parentElement?.parentElement),
    ArrowDown: callees.toSorted((a, b) => b.offsetWidth - a.offsetWidth)[0] ?? button,
  };
  return targets[key];
}

/**
 * The share of the whole graph that some functions take. One that lies under
 * another is counted with that.
 * @param {Element} flame
 * @param {HTMLElement[]} buttons in the order of the page
 */
function shareOf(flame, buttons) {
  const outermost = buttons.filter((button, i) => !buttons.slice(0, i).some((other) => other.parentElement?.contains(button)));
  const whole = buttonOf(flame)?.dataset ?? {};
  /** @param {"before" | "after"} when */
  const percent = (when) => {
    const sum = outermost.reduce((total, button) => total + Number(button.dataset[when]), 0);
    return `${((100 * sum) / Number(whole.before ?? whole.after)).toFixed(1)}%`;
  };
  return whole.before ? `${percent("before")} → ${percent("after")} of the baseline's time` : `${percent("after")} of the time`;
}

/**
 * @param {Element} flame
 * @param {string} name of a paragraph under it
 * @param {string} text
 */
function say(flame, name, text) {
  flame.parentElement?.querySelector(name)?.replaceChildren(text);
}

/** @param {HTMLElement} flame */
function bringToLife(flame) {
  let current = buttonOf(flame);
  if (current) current.tabIndex = 0; // the graph's one Tab stop, which moves with the focus

  /** @param {Event} event */
  const target = (event) => (event.target instanceof Element ? event.target.closest("button") : null);

  /** @param {Event} event */
  const readOut = (event) => {
    const button = target(event);
    if (!button) return;
    flame.querySelector(".current")?.classList.remove("current");
    button.classList.add("current");
    say(flame, ".readout", `${button.title}. This box is ${shareOf(flame, [button])}.`);
  };

  /** @param {Event} event */
  const choose = (event) => {
    const button = target(event);
    if (!button || !current) return;
    current.tabIndex = -1;
    current = button;
    current.tabIndex = 0;
    readOut(event);
    if (event.type === "click") zoom(flame, button);
  };

  flame.addEventListener("pointerover", readOut);
  flame.addEventListener("focusin", choose);
  flame.addEventListener("click", choose);
  flame.addEventListener("keydown", (event) => {
    const next = current && !event.altKey && !event.metaKey && neighbour(flame, current, event.key);
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}

/**
 * Dims the functions whose names lack a text, and takes them out of the tables.
 * @param {Element} graphs
 * @param {string} text
 */
function search(graphs, text) {
  /** @param {string | null} name */
  const matches = (name) => (name ?? "").toLowerCase().includes(text.toLowerCase());
  for (const row of graphs.querySelectorAll("[data-name]")) row.toggleAttribute("hidden", !matches(row.getAttribute("data-name")));
  for (const flame of graphs.querySelectorAll(".flame")) {
    const found = [...flame.querySelectorAll("button")].filter((button) => button.classList.toggle("match", text !== "" && matches(button.textContent)));
    flame.classList.toggle("searched", text !== "");
    say(flame, ".found", text && `“${text}”, with callees: ${found.length > 0 ? shareOf(flame, found) : "not in this graph"}.`);
  }
}

for (const flame of document.querySelectorAll(".flame")) {
  if (flame instanceof HTMLElement) bringToLife(flame);
}
for (const graphs of document.querySelectorAll(".graphs")) {
  const box = graphs.querySelector("input");
  box?.addEventListener("input", () => search(graphs, box.value.trim()));
}
