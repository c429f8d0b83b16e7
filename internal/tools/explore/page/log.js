// The views of durability: the write-ahead log, and what a crash leaves.

const SHORTEST_STRIP = 640; // bytes

/** @typedef {{record: Ref<WALRecord>, state: string}} LogEntry */

/** @type {Record<string, string>} */
const RECORD_STATES = { f: "flushed", m: "in memory", l: "lost", r: "replayed" };

/**
 * @param {Log} log
 * @returns {LogEntry[]}
 */
function entriesOf(log) {
  return log.records.map((record, i) => ({ record, state: RECORD_STATES[log.states[i]] }));
}

/**
 * A record's bytes, by the class that gives their colour.
 * @param {WALRecord} record
 */
function sharesOf({ size, roles: { data = 0, image = 0 } }) {
  return { header: size - data - image, data, image };
}

/**
 * A record as a bar, with its overhead told from what it carries.
 * @param {LogEntry} entry
 * @param {number} scale the bytes that fill the strip
 */
function drawEntry(entry, scale) {
  const record = shared(entry.record);
  const node = el("button", `entry ${entry.state}`, ...Object.entries(sharesOf(record)).map(([role, size]) => {
    const share = el("i", role);
    share.style.flexGrow = String(size);
    return share;
  }));
  node.style.flexBasis = `${(100 * record.size) / scale}%`;
  node.title = `${record.name}, ${count(record.size, "byte")}, ${entry.state}`;
  node.ariaLabel = node.title;
  return node;
}

/** @param {WALRecord} record */
function drawRecord(record) {
  const shares = sharesOf(record);
  const image = shares.image ? `, ${number(shares.image)} of page image` : "";
  return [
    el("p", "caption", el("b", "", record.name), ` at ${record.lsn}: ${count(record.size, "byte")}, with ${number(shares.header)} of overhead, ${number(shares.data)} of payload${image}`),
    drawBytes(`The bytes of ${record.name}`, record.parts).node,
  ];
}

/** @param {LogEntry} entry */
function isDurable(entry) {
  return entry.state === "flushed" || entry.state === "replayed";
}

/**
 * @param {Step} step
 * @param {Step} other the other design's, so that both strips have one scale
 * @returns {Drawing}
 */
function drawLog(step, other) {
  const { earlier, current, flushed } = step.log;
  const entries = entriesOf(step.log);
  if (entries.length === 0) return { about: "no record is written yet", body: [] };
  const detail = el("div", "record");
  const sizes = [step, other].map(({ log }) => log.records.reduce((sum, id) => sum + shared(id).size, 0));
  const bars = entries.map((entry, i) => keyed(`record ${earlier + i}`, drawEntry(entry, Math.max(SHORTEST_STRIP, ...sizes))));
  /** @param {number} index */
  const choose = (index) => {
    bars.forEach((bar, i) => { bar.ariaPressed = String(i === index); });
    detail.replaceChildren(...drawRecord(shared(entries[index].record)));
  };
  bars.forEach((bar, i) => bar.addEventListener("click", () => choose(i)));
  choose(current);

  const durable = entries.filter(isDurable).length;
  const strip = el("div", "strip", earlier > 0 && el("span", "muted", `${number(earlier)} earlier`),
    ...bars.slice(0, durable), el("span", "flush"), ...bars.slice(durable));
  return {
    about: `flushed to ${flushed}`,
    legend: { header: "overhead", data: "payload", image: "image", flush: "flushed" },
    body: [strip, detail],
  };
}

/**
 * @param {string} name
 * @param {Version} version
 * @param {string} state
 */
function drawVersion(name, version, state) {
  return el("div", `version ${state}`, el("b", "", name), gauge(version.used / PAGE_SIZE),
    el("span", "muted", `${version.holds}, LSN ${version.lsn}`));
}

/** @param {LogEntry[]} entries */
function drawNames(entries) {
  return el("div", "names", ...entries.map((entry) => {
    const { name } = shared(entry.record);
    return el("span", entry.state, (entry.state === "replayed" ? "✓ " : "") + name.slice(name.indexOf("/") + 1));
  }));
}

/**
 * @param {Step} step
 * @returns {Drawing}
 */
function drawCrash(step) {
  const pages = step.copies.map((id) => shared(id));
  const entries = entriesOf(step.log);
  const memory = el("div", step.down ? "store down" : "store", el("h4", "", step.down ? "Memory: lost" : "Memory"),
    el("span", "label", "buffer pool"),
    el("div", "versions", ...pages.map((p) => p.memory !== null && drawVersion(p.name, p.memory, p.dirty ? "dirty" : ""))),
    el("span", "label", "WAL not flushed"), drawNames(entries.filter((entry) => !isDurable(entry))));
  const disk = el("div", "store", el("h4", "", "Disk"),
    el("span", "label", "table files"),
    el("div", "versions", ...pages.map((p) => p.disk !== null && drawVersion(p.name, p.disk, ""))),
    el("span", "label", "WAL flushed"), drawNames(entries.filter(isDurable)));
  return { about: step.down ? "the power is off" : "where each page and record is", legend: { dirty: "dirty" }, body: [el("div", "stores", memory, disk)] };
}
