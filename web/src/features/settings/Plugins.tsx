import { useQuery } from "@tanstack/react-query";
import { Puzzle, RefreshCw } from "lucide-react";
import { api } from "@/api";
import { queries, refresh } from "@/api/queries";
import { Button } from "@/ui/Button";
import { plural } from "@/ui/format";
import { NodeIcon } from "@/ui/NodeIcon";
import { Section } from "@/ui/Page";
import { Badge } from "@/ui/Status";
import { Awaiting, Empty, Notice } from "@/ui/states";
import { toast } from "@/ui/toast";

const STATES = {
  ready: <Badge tone="good">Ready</Badge>,
  restarting: <Badge tone="warn">Restarting</Badge>,
  disabled: <Badge>Disabled</Badge>,
  failed: <Badge tone="danger">Failed</Badge>,
};

async function reload() {
  await api.reloadPlugins();
  await Promise.all([refresh(queries.plugins), refresh(queries.specs)]);
  toast("Plugins reloaded");
}

export function Plugins() {
  const plugins = useQuery({ ...queries.plugins, refetchInterval: 5000 });
  const { data: specs } = useQuery(queries.specs);
  if (!plugins.data) return <Awaiting queries={[plugins]} />;
  const { dir, items } = plugins.data;
  return (
    <Section
      title="Plugins"
      description={
        <>
          Found in <code className="text-xs">{dir}</code>
        </>
      }
      actions={
        <Button icon={RefreshCw} onClick={reload}>
          Reload
        </Button>
      }
    >
      {!items.length && (
        <div className="card">
          <Empty icon={Puzzle} title="No plugins yet">
            Put a folder with a plugin.json and its program there, then press Reload.
          </Empty>
        </div>
      )}
      <ul className="space-y-3">
        {items.map((plugin) => (
          <li key={plugin.dir} className="card space-y-3 p-4">
            <div>
              <div className="flex items-center gap-2">
                <h3 className="font-semibold">{plugin.name || plugin.id || plugin.dir}</h3>
                <span className="mr-auto text-muted text-xs">{plugin.version}</span>
                {STATES[plugin.state]}
              </div>
              <p className="text-muted">{plugin.description}</p>
              <p className="mt-1 break-all font-mono text-muted text-xs">{plugin.dir}</p>
            </div>
            {plugin.problems.map((problem) => (
              <Notice key={problem} tone={plugin.state === "failed" ? "danger" : "warn"}>
                {problem}
              </Notice>
            ))}
            {plugin.servers.map(({ name, transport, state, tools }) => (
              <p key={name} className="flex items-center gap-2 text-xs">
                MCP server {name}
                <span className="text-muted">
                  {transport} · {plural(tools, "tool")}
                </span>
                {STATES[state]}
              </p>
            ))}
            {plugin.skills.length > 0 && <p className="text-xs">Skills: {plugin.skills.join(", ")}</p>}
            <div className="flex flex-wrap gap-2 empty:hidden">
              {plugin.nodes.map((type) => (
                <span
                  key={type}
                  title={type}
                  className="flex items-center gap-2 rounded-lg border py-1 pr-2.5 pl-1 text-xs"
                >
                  <NodeIcon small spec={specs?.get(type)} />
                  {specs?.get(type)?.label ?? type}
                </span>
              ))}
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}
