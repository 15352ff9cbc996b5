// The part of Deno's namespace that scripts get: files, commands and TCP.
((host) => {
  const Deno = {
    errors: host.errors,
    args: [],
    env: { get() {}, has: () => false, toObject: () => ({}) },
    exit: (code = 0) => host.native.exit(code),
    cwd: () => host.call("fs.cwd"),
    inspect: (data) => host.describe(data),
  };

  const pathOf = (path) => (path instanceof URL ? decodeURIComponent(path.pathname) : String(path));
  // offer adds a call in its two forms.
  const offer = (name, method, paramsOf, resultOf = () => {}, later = resultOf) => {
    Deno[`${name}Sync`] = (path, ...rest) => resultOf(host.call(method, { ...paramsOf(...rest), path: pathOf(path) }));
    Deno[name] = async (path, ...rest) => later(await host.start(method, { ...paramsOf(...rest), path: pathOf(path) }));
  };
  const none = () => ({});
  const recursive = (options) => ({ recursive: Boolean(options?.recursive), mode: options?.mode });
  const written = (data, options) => ({
    data: host.toBase64(data),
    append: Boolean(options?.append),
    createNew: Boolean(options?.createNew),
    existing: options?.create === false,
    mode: options?.mode,
  });
  offer("readFile", "fs.read", none, host.fromBase64);
  offer("readTextFile", "fs.read", none, (data) => new TextDecoder().decode(host.fromBase64(data)));
  offer("writeFile", "fs.write", written);
  offer("writeTextFile", "fs.write", written);
  offer("mkdir", "fs.mkdir", recursive);
  offer("remove", "fs.remove", recursive);
  offer("rename", "fs.rename", (to) => ({ to: pathOf(to) }));
  offer("stat", "fs.stat", none, (info) => ({ ...info, mtime: new Date(info.mtime) }));
  offer("readDir", "fs.list", none, (entries) => entries);
  const list = Deno.readDir;
  Deno.readDir = (path) => ({
    [Symbol.asyncIterator]() {
      const entries = list(path).then((all) => all.values());
      return { next: async () => (await entries).next() };
    },
  });

  const outputOf = ({ code, stdout, stderr }) => ({
    code,
    success: code === 0,
    signal: null,
    stdout: host.fromBase64(stdout),
    stderr: host.fromBase64(stderr),
  });
  Deno.Command = class Command {
    #params;
    #signal;
    constructor(program, { args = [], cwd = "", env = {}, clearEnv = false, signal } = {}) {
      this.#params = { program: pathOf(program), args: args.map(String), cwd: pathOf(cwd), env, clearEnv };
      this.#signal = signal;
    }
    async output() {
      return outputOf(await host.start("command", this.#params, this.#signal));
    }
    outputSync() {
      return outputOf(host.call("command", this.#params));
    }
  };

  class Conn {
    constructor(rid) {
      this.rid = rid;
    }
    async read(buffer) {
      const data = await host.start("socket.read", { id: this.rid, size: buffer.length });
      if (data === null) return null;
      const bytes = host.fromBase64(data);
      buffer.set(bytes);
      return bytes.length;
    }
    write(data) {
      return host.start("socket.write", { id: this.rid, data: host.toBase64(data) });
    }
    async handshake() {
      return { alpnProtocol: null }; // it ended before the connection was handed over
    }
    close() {
      host.call("socket.close", { id: this.rid });
    }
  }
  const connect =
    (tls) =>
    async ({ hostname = "127.0.0.1", port, caCerts }) =>
      new Conn(await host.start("socket.connect", { hostname, port, tls, caCerts }));
  Deno.connect = connect(false);
  Deno.connectTls = connect(true);
  Deno.startTls = async (conn, { hostname = "127.0.0.1", caCerts } = {}) =>
    new Conn(await host.start("socket.secure", { id: conn.rid, hostname, caCerts }));

  globalThis.Deno = Deno;
})(__host);
