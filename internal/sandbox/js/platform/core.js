// Calls between the script and its parent, exact JSON, timers and the console.
((host) => {
  const native = host.native;
  const { parse, stringify } = JSON;

  // A BigInt is written as its digits, so that large integers leave as they came.
  const mark = `bigint${Math.random().toString(36).slice(2)}:`;
  const marked = new RegExp(`"${mark}(-?\\d+)"`, "g");
  let bigInts = 0;
  Object.defineProperty(BigInt.prototype, "toJSON", {
    configurable: true,
    writable: true,
    value() {
      bigInts++;
      return mark + this;
    },
  });
  JSON.stringify = (...args) => {
    const before = bigInts;
    const text = stringify(...args);
    return bigInts === before ? text : text?.replace(marked, "$1");
  };
  const encode = (data) => JSON.stringify(data) ?? "null";
  const decode = (text) => native.parse(text) ?? parse(text);

  Symbol.asyncIterator ??= Symbol.for("Symbol.asyncIterator");
  host.errors = {};
  for (const name of ["NotFound", "AlreadyExists", "PermissionDenied"]) {
    host.errors[name] = class extends Error {
      name = name;
    };
  }
  const failure = (message) => {
    const [, name, rest] = /^(NotFound|AlreadyExists|PermissionDenied): ([\s\S]*)/.exec(message) ?? [];
    return name ? new host.errors[name](rest) : new Error(message);
  };

  host.describe = (error) => {
    if (!(error instanceof Error)) return typeof error === "string" ? error : show(error);
    const frames = String(error.stack)
      .split("\n")
      .filter((line) => /^\s+at /.test(line) && !/host:|native/.test(line));
    const place = /([^\s(]+):(\d+):\d+/.exec(frames[0] ?? "");
    return `${error.name}: ${error.message}${place ? ` (${place[1]}, line ${place[2]})` : ""}`;
  };
  const show = (data) => {
    if (typeof data === "string" || data instanceof Error) return host.describe(data);
    try {
      return JSON.stringify(data) ?? String(data);
    } catch {
      return String(data);
    }
  };

  host.call = (method, params) => {
    const text = encode(params);
    try {
      return decode(native.call(method, text));
    } catch (error) {
      throw failure(error.message);
    }
  };
  host.start = (method, params, signal) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => {
        reject(signal.reason);
        cancel();
      };
      const cancel = native.start(method, encode(params), (text, failed) => {
        signal?.removeEventListener("abort", abort);
        if (failed) reject(failure(text));
        else resolve(decode(text));
      });
      signal?.addEventListener("abort", abort);
    });

  const handlers = new Map();
  host.handle = (method, handler) => handlers.set(method, handler);
  host.dispatch = async (method, argument, finish) => {
    try {
      finish(encode(await (method === "load" ? argument : handlers.get(method)(decode(argument)))), false);
    } catch (error) {
      finish(host.describe(error), true);
    }
  };

  host.log = (level, parts) => void host.call("log", { level, message: parts.map(show).join(" ") });
  host.unhandled = (error) => host.log("error", ["uncaught:", error]);
  globalThis.console = {};
  for (const [name, level] of Object.entries({
    log: "info",
    info: "info",
    table: "info",
    dir: "info",
    debug: "debug",
    trace: "debug",
    warn: "warn",
    error: "error",
  })) {
    console[name] = (...parts) => host.log(level, parts);
  }

  const timers = new Map();
  let lastTimer = 0;
  const schedule =
    (repeats) =>
    (work, delay, ...args) => {
      const id = ++lastTimer;
      const wait = Math.min(Math.max(Number(delay) || 0, repeats ? 1 : 0), 2 ** 31);
      const fire = () => {
        if (repeats) timers.set(id, native.setTimer(fire, wait));
        else timers.delete(id);
        try {
          work(...args);
        } catch (error) {
          host.unhandled(error);
        }
      };
      timers.set(id, native.setTimer(fire, wait));
      return id;
    };
  const cancel = (id) => {
    native.clearTimer(timers.get(id) ?? 0);
    timers.delete(id);
  };
  const began = Date.now();
  Object.assign(globalThis, {
    self: globalThis,
    setTimeout: schedule(false),
    setInterval: schedule(true),
    clearTimeout: cancel,
    clearInterval: cancel,
    queueMicrotask: (work) => void Promise.resolve().then(work),
    performance: { timeOrigin: began, now: () => Date.now() - began },
  });
})(__host);
