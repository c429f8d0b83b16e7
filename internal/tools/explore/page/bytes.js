// Bytes in hex, cut into the fields that the recording names.

/** @typedef {{part: Part, at: number, field: Field, meaning: Meaning}} Placed */

const LONGEST_SHOWN_VALUE = 14; // characters beside the bytes; the readout has more

/**
 * @param {Part} part
 * @returns {Placed[]}
 */
function fieldsOf(part) {
  let next = part.at;
  return part.fields.map((id) => {
    const field = shared(id);
    const at = next;
    next += field.size;
    return { part, at, field, meaning: shared(field.meaning) };
  });
}

/**
 * @param {Placed} placed
 * @param {Set<number>} changed offsets
 */
function drawField({ part, at, field, meaning }, changed) {
  const node = el("span", `field ${meaning.role}`);
  const hex = part.hex.slice(2 * (at - part.at), 2 * (at - part.at + field.size));
  if (hex === "") {
    node.append(`${count(field.size, "byte")} of zeros`);
    return node;
  }
  for (let from = 0, to = 0; from < field.size; from = to) {
    const marked = changed.has(at + from);
    while (to < field.size && changed.has(at + to) === marked) to++;
    const text = hex.slice(2 * from, 2 * to).replace(/..(?!$)/g, "$& ");
    node.append(from > 0 ? " " : "", marked ? el("mark", "", text) : text);
  }
  if (meaning.role === "data" && field.value !== "" && field.value.length <= LONGEST_SHOWN_VALUE) node.append(el("b", "", field.value));
  return node;
}

/**
 * @param {Placed} placed
 * @param {boolean} dead
 */
function describeField({ part, at, field, meaning }, dead) {
  return [
    el("p", "", el("b", "", meaning.name), field.value !== "" && " = ", el("code", "", field.value)),
    el("p", "", meaning.note),
    el("p", "where", `${count(field.size, "byte")} at ${at}, in ${part.name}${dead ? ", which was rolled back" : ""}`),
  ];
}

/**
 * Draws parts, one to a line. The readout names the field under the pointer, or
 * the one that the arrows have come to.
 * @param {string} label
 * @param {Ref<Part>[]} partIDs
 * @param {number[][]} changes ranges of offsets to mark
 * @param {number[]} dead the offsets of tuples that were rolled back
 */
function drawBytes(label, partIDs, changes = [], dead = []) {
  const changed = new Set(changes.flatMap(([from, to]) => Array.from({ length: to - from }, (_, i) => from + i)));
  /** @type {{placed: Placed, node: HTMLElement}[]} */
  const fields = [];
  const box = keyed("bytes", el("div", "hex"));
  box.tabIndex = 0;
  box.role = "group";
  box.ariaLabel = label;
  let current = 0;

  /**
   * @param {number} index
   * @param {() => DOMRect} anchor
   */
  const name = (index, anchor) => {
    fields[current].node.classList.remove("current");
    current = Math.max(0, Math.min(index, fields.length - 1));
    const { placed, node } = fields[current];
    node.classList.add("current");
    explain(anchor, ...describeField(placed, dead.includes(placed.part.at)));
  };

  /**
   * @param {number} index
   * @param {() => DOMRect} anchor
   */
  const reveal = (index, anchor) => {
    name(index, anchor);
    bringIntoView(fields[current].node, box);
    placeReadout();
  };

  /** @param {number} index */
  const walkTo = (index) => {
    reveal(index, () => {
      const field = fields[current].node.getBoundingClientRect();
      return new DOMRect(field.x, field.y, field.width, Math.min(field.height, 40));
    });
    box.dataset.field = String(current); // which outlasts a step
  };

  for (const id of partIDs) {
    const part = shared(id);
    const line = el("span", "fields");
    for (const placed of fieldsOf(part)) {
      const node = drawField(placed, changed);
      const index = fields.push({ placed, node }) - 1;
      node.addEventListener("pointermove", (event) => name(index, atPointer(event)));
      node.addEventListener("pointerdown", (event) => name(index, atPointer(event)));
      line.append(node, " ");
    }
    const isDead = dead.includes(part.at);
    box.append(el("div", isDead ? "part dead" : "part", el("span", "label", part.name, isDead && el("em", "", " rolled back")), line));
  }

  // Only the keyboard brings the focus here, so the arrows go on stepping after a click.
  box.addEventListener("mousedown", (event) => {
    event.preventDefault();
    if (document.activeElement instanceof HTMLElement && document.activeElement.matches(".hex")) {
      const anchor = readoutAnchor;
      document.activeElement.blur();
      if (anchor) name(current, anchor);
    }
  });
  box.addEventListener("pointerleave", pointerLeaves);
  box.addEventListener("blur", hideReadout);
  box.addEventListener("focus", () => walkTo(Number(box.dataset.field ?? 0)));
  box.addEventListener("keydown", (event) => {
    const { part } = fields[current].placed;
    const first = fields.findIndex((f) => f.placed.part === part);
    /** @type {Record<string, number | undefined>} */
    const moves = { ArrowLeft: current - 1, ArrowRight: current + 1, ArrowUp: first - 1, ArrowDown: first + part.fields.length };
    const target = moves[event.key];
    if (target === undefined) return;
    event.preventDefault();
    walkTo(target);
  });

  return {
    node: box,
    /**
     * @param {number} offset
     * @param {PointerEvent} event
     */
    revealOffset: (offset, event) => reveal(fields.findLastIndex((f) => f.placed.at <= offset), atPointer(event)),
  };
}
