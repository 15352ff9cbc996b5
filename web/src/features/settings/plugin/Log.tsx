import { useQuery } from "@tanstack/react-query";
import { api } from "@/api";
import type { PluginLogLine } from "@/api/types";
import { clockTime } from "@/ui/format";
import { Section } from "@/ui/Page";

const KEPT_LINES = 500;
const COLOURS = { debug: "text-muted", info: "", warn: "text-warn", error: "text-danger" };

export function Log({ id }: { id: string }) {
  const { data: lines = [], error } = useQuery({
    queryKey: ["plugin-log", id],
    refetchInterval: 2000,
    gcTime: 0,
    async queryFn({ client, queryKey }): Promise<PluginLogLine[]> {
      const old = client.getQueryData<PluginLogLine[]>(queryKey) ?? [];
      return [...old, ...(await api.pluginLog(id, old.at(-1)?.seq))].slice(-KEPT_LINES);
    },
  });
  return (
    <Section title="Log">
      {/* A reversed column stays scrolled to its end. */}
      <div role="log" tabIndex={0} className="card flex max-h-72 flex-col-reverse overflow-y-auto p-3 text-xs">
        <div>
          {lines.map(({ seq, time, level, message }) => (
            <p key={seq} className={`whitespace-pre-wrap break-words font-mono ${COLOURS[level]}`}>
              <span className="text-muted">{clockTime(time)}</span> {message}
            </p>
          ))}
          {!lines.length && <p className="text-muted">{error?.message ?? "What the plugin prints appears here."}</p>}
        </div>
      </div>
    </Section>
  );
}
