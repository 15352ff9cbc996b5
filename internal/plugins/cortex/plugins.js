// The module "cortex/plugins", and the calls through which the host drives a plugin.
const host = globalThis.__host;
const identity = host.call("identity");

export const parsePluginName = (fullName) => {
  const [, author = "", name] = /^(?:@([^/]+)\/)?(.*)$/.exec(fullName);
  return { author, name, fullName };
};
export const formatPluginName = (author, name) => `@${author}/${name}`;
export const toolName = (plugin, tool) => `${plugin.fullName ?? plugin}/${tool}`;

const listeners = new Map();
export const globalEventBus = {
  on(type, listener) {
    listeners.set(type, (listeners.get(type) ?? new Set()).add(listener));
    host.call("listen", { type, on: true });
  },
  off(type, listener) {
    listeners.get(type)?.delete(listener);
    if (!listeners.get(type)?.size) host.call("listen", { type, on: false });
  },
  emit: (event) => void host.call("emit", event),
};

const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);
const settings = () => host.call("settings.all");
const shortName = parsePluginName(identity.name).name;
const ownNames = [identity.name, shortName, shortName.replace(/^cortex-plugin-/, "")];
const configCalls = {
  get(key) {
    const all = settings();
    return key === undefined ? all : (own(all, key) ?? (ownNames.includes(key) ? all : null));
  },
  set: (key, value) => void host.call("settings.set", { key, value }),
  getAll: settings,
};

const tools = new Map();
let announce = () => {};
const register = (tool) => {
  if (typeof tool?.execute !== "function" || typeof tool.definition?.name !== "string") {
    throw new TypeError("a tool needs a definition with a name, and an execute function");
  }
  tools.set(tool.definition.name, tool);
  announce();
};

const context = {
  pluginId: identity.name,
  pluginDir: identity.dir,
  state: {
    get: (key) => host.call("state.get", { key }),
    set: (key, value) => void host.call("state.set", { key, value }),
    delete: (key) => void host.call("state.set", { key }),
    list: () => host.call("state.all"),
  },
  // Settings are also properties of config.
  config: new Proxy(configCalls, {
    get: (calls, key) => (key in calls || typeof key === "symbol" ? calls[key] : own(settings(), key)),
  }),
  logger: Object.fromEntries(
    ["debug", "info", "warn", "error"].map((level) => [level, (...parts) => host.log(level, parts)]),
  ),
  host: {
    registerTool: register,
    unregisterTool(name) {
      tools.delete(name);
      announce();
    },
  },
};

export function __serve(namespace) {
  const plugin = typeof namespace.default === "object" ? { ...namespace.default, ...namespace } : namespace;
  const run = async (hook) => {
    try {
      await plugin[hook]?.(context);
    } catch (error) {
      throw `${hook} threw ${host.describe(error)}`;
    }
  };

  host.handle("start", async (fresh) => {
    if (fresh) await run("onInstall");
    await run("onLoad");
    for (const tool of plugin.tools ?? []) register(tool);
    await run("onActivate");
    announce = () =>
      host.call("tools", {
        tools: Array.from(tools.values(), (tool) => tool.definition),
        exports: Object.keys(plugin),
      });
    announce();
  });
  host.handle("stop", async () => {
    announce = () => {};
    for (const hook of ["onDeactivate", "onUnload"]) await run(hook).catch((error) => host.log("error", [error]));
  });
  host.handle("uninstall", () => run("onUninstall"));
  host.handle("busy", host.native.busy);
  host.handle("reconfigure", async ({ key, value }) => {
    await plugin.onConfigChange?.(key, value, context);
    return Boolean(plugin.onConfigChange);
  });

  host.handle("execute", ({ tool, args, context: step }) =>
    tools
      .get(tool)
      .execute(args, { ...context, ...step, workingDir: identity.dir, workspaceDir: identity.dir, onProgress() {} }),
  );
  host.handle("hook", async ({ hook, moment }) => {
    const changed = {};
    const setState = (partial) => {
      Object.assign(changed, partial);
      Object.assign(moment.state, partial);
    };
    const result = await plugin[hook === "pre" ? "middlewarePre" : "middlewarePost"]?.({ ...moment, setState });
    return { ...result, state: changed };
  });
  host.handle("event", async (event) => {
    const hear = async (listener) => listener(event);
    await Promise.all(Array.from(listeners.get(event.type) ?? [], (listener) => hear(listener).catch(host.unhandled)));
  });

  host.handle("command", async ({ name, options }) => {
    const listed = Array.from(plugin.cliCommands ?? []).find((command) => command.name === name);
    const camelName = name.replace(/[-:](\w)/g, (_, letter) => letter.toUpperCase());
    const command = [plugin[name], plugin[camelName], listed?.handler, listed?.action, plugin.default].find(
      (found) => typeof found === "function",
    );
    if (!command) throw `it exports no function named ${name}, and no default one`;
    const lines = [];
    const { log } = console;
    console.log = (...parts) => lines.push(parts.map(host.describe).join(" "));
    try {
      const result = await command(options, context);
      return [...lines, ...(result === undefined ? [] : [host.describe(result)])].join("\n");
    } finally {
      console.log = log;
    }
  });
}
