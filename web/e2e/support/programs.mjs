import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../../..", import.meta.url));
export const TOKEN = "editor-test-token-0123456789abcdef";

export const tempDir = () => mkdtempSync(join(tmpdir(), "emerald-editor-"));

export function launchOptions() {
  const candidates = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((dir) => join(dir, name)),
  );
  const executablePath = process.env.CHROMIUM_BIN ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("Install Chromium, or name its program in CHROMIUM_BIN.");
  return { executablePath, args: ["--disable-gpu", "--disable-quic"] };
}

/** Builds the editor and the server unless EMERALD_BIN names a binary. Returns a function that cleans up. */
export function ensureBinary() {
  if (process.env.EMERALD_BIN) return () => {};
  const dir = tempDir();
  process.env.EMERALD_BIN = join(dir, "emerald");
  execFileSync("npm", ["run", "build"], { cwd: join(root, "web") });
  execFileSync("go", ["build", "-o", process.env.EMERALD_BIN, "./cmd/emerald"], { cwd: root });
  return () => rmSync(dir, { recursive: true });
}

/** The real binary on a free loopback port, with a data folder of its own. */
export class Server {
  dir = tempDir();
  url = "";
  log = "";

  constructor(env = {}) {
    this.env = env;
  }

  /** After a stop, starts again on the same port and data. */
  async start() {
    const port = this.url ? new URL(this.url).port : "0";
    const env = {
      PATH: process.env.PATH,
      HOME: this.dir,
      EMERALD_DATA_DIR: join(this.dir, "data"),
      EMERALD_ADMIN_TOKEN: TOKEN,
      ...this.env,
    };
    this.log = "";
    this.child = spawn(process.env.EMERALD_BIN, ["server", "--port", port], {
      cwd: this.dir,
      env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.url = await new Promise((resolve, reject) => {
      this.child.stderr.on("data", (text) => {
        this.log += text;
        const ready = this.log.match(/ready at (http:\/\/127\.0\.0\.1:\d+)\s/);
        if (ready) resolve(ready[1]);
      });
      this.child.on("error", reject).on("exit", () => reject(new Error(`The server ended:\n${this.log}`)));
    });
    return this;
  }

  async stop() {
    if (this.child.kill("SIGKILL")) await once(this.child, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 3 });
  }

  async api(method, path, body) {
    const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json" };
    const response = await fetch(`${this.url}/api/v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  /** Edges are written "from to" or "from pin to". */
  create(id, nodes, edges = []) {
    const toEdge = (words) => ({ from: words[0], pin: words.length > 2 ? words[1] : undefined, to: words.at(-1) });
    return this.api("POST", "pipelines", {
      document: { version: 1, id, name: id, nodes, edges: edges.map((edge) => toEdge(edge.split(" "))) },
    });
  }

  async draft(id) {
    return (await this.api("GET", `pipelines/${id}`)).document;
  }

  async publish(id) {
    const { version } = await this.api("GET", `pipelines/${id}`);
    return this.api("POST", `pipelines/${id}/publish`, { version });
  }

  /** Gives a browser context the admin's session cookie. */
  signIn(context, base = this.url) {
    return context.request.get(`${base}/api/v1/session`, { headers: { Authorization: `Bearer ${TOKEN}` } });
  }
}
