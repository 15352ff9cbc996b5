import { globalEventBus } from "cortex/plugins";

interface Context {
  state: { get(key: string): number | null; set(key: string, value: number): void };
  config: { get(key: string): string };
  logger: { info(message: string): void };
}

let host: Context;
const runs = () => host.state.get("runs") ?? 0;

const count = (event: { pipeline: string; status: string }) => {
  host.state.set("runs", runs() + 1);
  host.logger.info(`${event.pipeline} ${event.status}`);
};

export const onLoad = (ctx: Context) => {
  host = ctx;
  globalEventBus.on("run:end", count);
};

export const onUnload = () => globalEventBus.off("run:end", count);

// Settings are read at each use, so a change needs no restart.
export const onConfigChange = () => {};

export const tools = [
  {
    definition: { name: "count_runs", description: "Says how many runs have ended", params: [], capabilities: [] },
    execute: () => ({ success: true, output: String(runs()) }),
  },
];

export const middlewarePre = ({ stage, toolCall }: { stage: string; toolCall: { args: object } }) => {
  if (stage !== "pre-tool") return {};
  const word = host.config.get("forbidden");
  if (!word || !JSON.stringify(toolCall.args).toLowerCase().includes(word.toLowerCase())) return {};
  return { abort: { reason: "policy", message: `Tools may not be used for ${word}.` } };
};

export const tally = ({ reset }: { reset?: boolean }) => {
  console.log(`${runs()} runs have ended`);
  if (reset) host.state.set("runs", 0);
};
