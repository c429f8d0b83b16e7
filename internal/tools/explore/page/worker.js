// The worker of a live page, which comes after Go's wasm_exec.js. It runs the
// engine once: cmd/cli/start_js.go takes the change, and leaves what it recorded.

/**
 * @typedef {object} WorkerScope
 * @property {new () => {importObject: WebAssembly.Imports, run: (instance: WebAssembly.Instance) => Promise<void>, exit: (status: number) => void}} Go
 * @property {{writeSync: (file: number, bytes: Uint8Array) => number}} fs
 * @property {string} change
 * @property {string | undefined} recorded
 * @property {(reply: Reply) => void} postMessage
 */

/** @typedef {{recorded?: string, told: string}} Reply */

addEventListener("message", async (/** @type {MessageEvent<{engine: WebAssembly.Module, change: string}>} */ { data }) => {
  const scope = /** @type {WorkerScope} */ (/** @type {unknown} */ (globalThis));
  const reply = scope.postMessage.bind(scope);
  const decoder = new TextDecoder();
  let told = ""; // an error, or a panic
  scope.fs.writeSync = (_, bytes) => {
    told = (told + decoder.decode(bytes, { stream: true })).slice(0, 2000);
    return bytes.length;
  };
  scope.change = data.change;
  try {
    const go = new scope.Go();
    go.exit = () => {}; // which would only log the status
    await go.run(await WebAssembly.instantiate(data.engine, go.importObject));
  } catch (error) {
    told += String(error);
  }
  reply({ recorded: scope.recorded, told });
});
