// The web platform's classes that need no I/O.
((host) => {
  const native = host.native;

  host.bytesOf = (data) => {
    if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    return new Uint8Array(data instanceof ArrayBuffer ? data : native.encode(String(data)));
  };
  host.toBase64 = (data) => native.toBase64(host.bytesOf(data));
  host.fromBase64 = (text) => new Uint8Array(native.fromBase64(text ?? ""));

  class DOMException extends Error {
    constructor(message = "", name = "Error") {
      super(message);
      this.name = name;
    }
  }

  class TextEncoder {
    encoding = "utf-8";
    encode(text = "") {
      return host.bytesOf(String(text));
    }
  }

  // unfinished counts the bytes of a character that the data ends in the middle of.
  const unfinished = (bytes) => {
    for (let back = 1; back <= Math.min(3, bytes.length); back++) {
      const byte = bytes[bytes.length - back];
      if (byte < 0x80) break;
      if (byte >= 0xc0) return back < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? back : 0;
    }
    return 0;
  };
  host.join = (parts) => {
    const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
    let at = 0;
    for (const part of parts) {
      whole.set(part, at);
      at += part.length;
    }
    return whole;
  };

  class TextDecoder {
    encoding = "utf-8";
    #held = new Uint8Array();
    #midStream = false;
    constructor(label = "utf-8") {
      if (!/^utf-?8$/i.test(label)) throw new RangeError(`TextDecoder reads only UTF-8, not ${label}`);
    }
    decode(data = "", { stream = false } = {}) {
      const bytes = this.#held.length ? host.join([this.#held, host.bytesOf(data)]) : host.bytesOf(data);
      const end = bytes.length - (stream ? unfinished(bytes) : 0);
      const text = native.decode(bytes.subarray(0, end));
      const marked = !this.#midStream && text[0] === "\uFEFF";
      this.#held = bytes.slice(end);
      this.#midStream = stream && (this.#midStream || end > 0);
      return marked ? text.slice(1) : text;
    }
  }

  const btoa = (data) => {
    const text = String(data);
    if (/[\u0100-\uffff]/.test(text))
      throw new DOMException("The string has characters outside Latin-1.", "InvalidCharacterError");
    return host.toBase64(Uint8Array.from(text, (character) => character.charCodeAt(0)));
  };
  const atob = (text) => {
    try {
      return Array.from(host.fromBase64(String(text).replace(/\s/g, "")), (byte) => String.fromCharCode(byte)).join("");
    } catch {
      throw new DOMException("The string is not valid base64.", "InvalidCharacterError");
    }
  };

  const abort = Symbol("abort");
  class AbortSignal {
    aborted = false;
    reason = undefined;
    onabort = null;
    #listeners = new Set();
    static abort(reason) {
      return new AbortSignal()[abort](reason);
    }
    static timeout(delay) {
      const signal = new AbortSignal();
      setTimeout(() => signal[abort](new DOMException("Signal timed out.", "TimeoutError")), delay);
      return signal;
    }
    static any(sources) {
      const signal = new AbortSignal();
      for (const source of sources) {
        if (source.aborted) return signal[abort](source.reason);
        source.addEventListener("abort", () => signal[abort](source.reason));
      }
      return signal;
    }
    addEventListener(type, listener) {
      if (type === "abort") this.#listeners.add(listener);
    }
    removeEventListener(_type, listener) {
      this.#listeners.delete(listener);
    }
    throwIfAborted() {
      if (this.aborted) throw this.reason;
    }
    [abort](reason = new DOMException("The signal has been aborted", "AbortError")) {
      if (this.aborted) return this;
      Object.assign(this, { aborted: true, reason });
      for (const listener of [this.onabort, ...this.#listeners]) listener?.({ type: "abort", target: this });
      return this;
    }
  }
  class AbortController {
    signal = new AbortSignal();
    abort(reason) {
      this.signal[abort](reason);
    }
  }

  // Pairs is what URLSearchParams, Headers and FormData have in common.
  const pairs = Symbol("pairs");
  const changed = Symbol("changed");
  class Pairs {
    [pairs] = [];
    constructor(from) {
      for (const [name, item] of from?.[Symbol.iterator] ? from : Object.entries(from ?? {})) this.append(name, item);
    }
    _name(name) {
      return String(name);
    }
    _item(item) {
      return String(item);
    }
    append(name, ...item) {
      this[pairs].push([this._name(name), this._item(...item)]);
      this[changed]?.();
    }
    set(name, ...item) {
      const key = this._name(name);
      const at = this[pairs].findIndex((pair) => pair[0] === key);
      this[pairs] = this[pairs].filter((pair) => pair[0] !== key);
      this[pairs].splice(at < 0 ? this[pairs].length : at, 0, [key, this._item(...item)]);
      this[changed]?.();
    }
    delete(name) {
      this[pairs] = this[pairs].filter((pair) => pair[0] !== this._name(name));
      this[changed]?.();
    }
    getAll(name) {
      return this[pairs].filter((pair) => pair[0] === this._name(name)).map((pair) => pair[1]);
    }
    get(name) {
      return this.getAll(name)[0] ?? null;
    }
    has(name) {
      return this.getAll(name).length > 0;
    }
    entries() {
      return this[pairs].map((pair) => [...pair]).values();
    }
    keys() {
      return Array.from(this, (pair) => pair[0]).values();
    }
    values() {
      return Array.from(this, (pair) => pair[1]).values();
    }
    forEach(visit) {
      for (const [name, item] of this) visit(item, name, this);
    }
    [Symbol.iterator]() {
      return this.entries();
    }
  }
  host.Pairs = Pairs;

  const formEscape = (text) =>
    encodeURIComponent(native.decode(host.bytesOf(text))) // half a character becomes U+FFFD
      .replace(/[!'()~]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`)
      .replace(/%20/g, "+");
  const formUnescape = (text) =>
    text
      .replace(/\+/g, " ")
      .replace(/(%[0-9a-f]{2})+/gi, (run) =>
        native.decode(Uint8Array.from(run.slice(1).split("%"), (hex) => Number.parseInt(hex, 16))),
      );
  const splitQuery = (query) =>
    query
      .replace(/^\?/, "")
      .split("&")
      .filter(Boolean)
      .map((pair) => /^([^=]*)=?([\s\S]*)/.exec(pair).slice(1).map(formUnescape));

  class URLSearchParams extends Pairs {
    constructor(from) {
      super(typeof from === "string" ? splitQuery(from) : from);
    }
    get size() {
      return this[pairs].length;
    }
    sort() {
      this[pairs].sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
      this[changed]?.();
    }
    toString() {
      return this[pairs].map((pair) => pair.map(formEscape).join("=")).join("&");
    }
  }

  class URL {
    #parts;
    #params = new URLSearchParams();
    constructor(text, base = "") {
      this.#params[changed] = () => {
        this.#parts.query = String(this.#params);
      };
      this.#read(text, base);
    }
    static canParse(text, base) {
      return URL.parse(text, base) !== null;
    }
    static parse(text, base) {
      try {
        return new URL(text, base);
      } catch {
        return null;
      }
    }
    static {
      const part = (name, get, write) =>
        Object.defineProperty(URL.prototype, name, {
          get() {
            return get(this.#parts);
          },
          set(text) {
            this.href = URL.#write({ ...this.#parts, ...write(String(text)) });
          },
        });
      for (const name of ["username", "password", "hostname", "port"])
        part(
          name,
          (p) => p[name],
          (text) => ({ [name]: text }),
        );
      part(
        "protocol",
        (p) => p.protocol,
        (text) => ({ protocol: text.replace(/:?$/, ":") }),
      );
      part(
        "host",
        (p) => p.hostname + (p.port && `:${p.port}`),
        (text) => ({ hostname: text, port: "" }),
      );
      part(
        "pathname",
        (p) => p.pathname,
        (text) => ({ pathname: text.replace(/^\/?/, "/").replace(/[?#]/g, encodeURIComponent) }),
      );
      part(
        "search",
        (p) => p.query && `?${p.query}`,
        (text) => ({ query: text.replace(/^\?/, "").replace(/#/g, "%23") }),
      );
      part(
        "hash",
        (p) => p.fragment && `#${p.fragment}`,
        (text) => ({ fragment: text.replace(/^#/, "") }),
      );
    }
    static #write(p) {
      const user = p.username || p.password ? `${p.username}${p.password && `:${p.password}`}@` : "";
      const authority = p.hostname || p.protocol === "file:" ? `//${user}${p.hostname}${p.port && `:${p.port}`}` : "";
      return `${p.protocol}${authority}${p.pathname}${p.query && `?${p.query}`}${p.fragment && `#${p.fragment}`}`;
    }
    #read(text, base) {
      try {
        this.#parts = { ...native.parseURL(String(text), String(base)) };
      } catch {
        throw new TypeError(`Invalid URL: '${text}'`);
      }
      this.#parts.query = this.#parts.query.replace(/[\u0080-\uffff]+/g, encodeURIComponent);
      this.#params[pairs] = splitQuery(this.#parts.query);
    }
    get href() {
      return URL.#write(this.#parts);
    }
    set href(text) {
      this.#read(text, "");
    }
    get origin() {
      return this.hostname ? `${this.protocol}//${this.host}` : "null";
    }
    get searchParams() {
      return this.#params;
    }
    toString() {
      return this.href;
    }
    toJSON() {
      return this.href;
    }
  }

  const clone = (data, seen) => {
    if (typeof data === "function" || typeof data === "symbol")
      throw new DOMException("It could not be cloned.", "DataCloneError");
    if (data === null || typeof data !== "object") return data;
    if (seen.has(data)) return seen.get(data);
    if (data instanceof Date || data instanceof RegExp) return new data.constructor(data);
    if (data instanceof Error) return Object.assign(new Error(data.message), { name: data.name });
    if (data instanceof ArrayBuffer || ArrayBuffer.isView(data)) return data.slice(0);
    const copy = Array.isArray(data) ? [] : data instanceof Map ? new Map() : data instanceof Set ? new Set() : {};
    seen.set(data, copy);
    if (data instanceof Map) for (const [key, item] of data) copy.set(clone(key, seen), clone(item, seen));
    if (data instanceof Set) for (const item of data) copy.add(clone(item, seen));
    for (const [key, item] of Object.entries(data)) {
      Object.defineProperty(copy, key, {
        value: clone(item, seen),
        enumerable: true,
        writable: true,
        configurable: true,
      });
    }
    return copy;
  };

  const crypto = {
    getRandomValues(array) {
      native.randomize(host.bytesOf(array));
      return array;
    },
    randomUUID() {
      const bytes = crypto.getRandomValues(new Uint8Array(16));
      bytes[6] = (bytes[6] & 0x0f) | 0x40;
      bytes[8] = (bytes[8] & 0x3f) | 0x80;
      const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
      return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
    },
    subtle: {
      digest: async (algorithm, data) => native.digest((algorithm.name ?? algorithm).toUpperCase(), host.bytesOf(data)),
    },
  };

  const structuredClone = (data) => clone(data, new Map());
  Object.assign(globalThis, {
    DOMException,
    TextEncoder,
    TextDecoder,
    btoa,
    atob,
    AbortSignal,
    AbortController,
    URLSearchParams,
    URL,
    structuredClone,
    crypto,
  });
})(__host);
