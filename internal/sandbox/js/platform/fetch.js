// fetch and its classes. Bodies are held whole.
((host) => {
  const content = Symbol("content");

  class Body {
    async bytes() {
      return this[content].slice();
    }
    async arrayBuffer() {
      return this[content].slice().buffer;
    }
    async text() {
      return new TextDecoder().decode(this[content]);
    }
  }

  class Blob extends Body {
    constructor(parts = [], { type = "" } = {}) {
      super();
      this[content] = host.join(parts.map((part) => part?.[content] ?? host.bytesOf(part)));
      Object.assign(this, { type, size: this[content].length });
    }
    slice(start, end, type) {
      return new Blob([this[content].subarray(start, end)], { type });
    }
  }

  class Headers extends host.Pairs {
    _name(name) {
      return String(name).toLowerCase();
    }
    _item(item) {
      return String(item).replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, "");
    }
    entries() {
      const names = [...new Set(Array.from(super.entries(), (pair) => pair[0]))].sort();
      const itemsOf = (name) => (name === "set-cookie" ? this.getAll(name) : [this.get(name)]);
      return names.flatMap((name) => itemsOf(name).map((item) => [name, item])).values();
    }
    get(name) {
      return this.has(name) ? this.getAll(name).join(", ") : null;
    }
    getSetCookie() {
      return this.getAll("set-cookie");
    }
  }

  class FormData extends host.Pairs {
    _item(item, name = item?.name ?? "blob") {
      return item instanceof Blob ? Object.assign(item.slice(0, item.size, item.type), { name }) : String(item);
    }
  }

  const multipart = (form) => {
    const boundary = crypto.randomUUID();
    const quote = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
    const parts = Array.from(form, ([name, item]) => {
      const file =
        item instanceof Blob
          ? `; filename=${quote(item.name)}\r\nContent-Type: ${item.type.replace(/[\r\n]/g, "") || "application/octet-stream"}`
          : "";
      return [`--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}${file}\r\n\r\n`, item, "\r\n"];
    });
    return new Blob([...parts.flat(), `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
  };
  const blobOf = (body) => {
    if (body instanceof Blob) return body;
    if (body instanceof FormData) return multipart(body);
    if (body instanceof URLSearchParams)
      return new Blob([body], { type: "application/x-www-form-urlencoded;charset=UTF-8" });
    return new Blob([body], {
      type: body instanceof ArrayBuffer || ArrayBuffer.isView(body) ? "" : "text/plain;charset=UTF-8",
    });
  };

  class Message extends Body {
    constructor(body, headers) {
      super();
      const blob = blobOf(body ?? new Blob());
      this[content] = blob[content];
      this.headers = new Headers(headers);
      if (blob.type && !this.headers.has("content-type")) this.headers.set("content-type", blob.type);
    }
    async json() {
      return JSON.parse(await this.text());
    }
    async blob() {
      return new Blob([this], { type: this.headers.get("content-type") ?? "" });
    }
    clone() {
      return Object.assign(Object.create(Object.getPrototypeOf(this)), this);
    }
    get body() {
      const chunks = this[content].length ? [this[content]] : [];
      const read = async () => ({ done: chunks.length === 0, value: chunks.pop() });
      const cancel = async () => {};
      return {
        cancel,
        getReader: () => ({ read, cancel, releaseLock() {} }),
        [Symbol.asyncIterator]: () => ({ next: read }),
      };
    }
  }

  class Request extends Message {
    constructor(input, init = {}) {
      const from = input instanceof Request ? input : { url: new URL(input).href, method: "GET" };
      super(init.body ?? from[content], init.headers ?? from.headers);
      Object.assign(this, {
        url: from.url,
        method: (init.method ?? from.method).toUpperCase(),
        signal: init.signal ?? from.signal,
        redirect: init.redirect ?? from.redirect,
      });
    }
  }

  class Response extends Message {
    constructor(body, { status = 200, statusText = "", headers } = {}) {
      super(body, headers);
      Object.assign(this, { status, statusText, ok: status >= 200 && status < 300, url: "", redirected: false });
    }
    static json(data, init) {
      return new Response(new Blob([JSON.stringify(data)], { type: "application/json" }), init);
    }
  }

  const fetch = async (input, init) => {
    const request = new Request(input, init);
    const { url, method, signal, redirect = "follow" } = request;
    const body = host.toBase64(request[content]);
    const params = { url, method, headers: [...request.headers], body, manual: redirect !== "follow" };
    const answer = await host.start("fetch", params, signal).catch((error) => {
      throw signal?.aborted || error.name !== "Error" ? error : new TypeError(`fetch failed: ${error.message}`);
    });
    if (redirect === "error" && [301, 302, 303, 307, 308].includes(answer.status))
      throw new TypeError("The server redirected the request.");
    return Object.assign(new Response(host.fromBase64(answer.body), answer), {
      url: answer.url,
      redirected: answer.url !== url,
    });
  };

  Object.assign(globalThis, { Blob, Headers, FormData, Request, Response, fetch });
})(__host);
