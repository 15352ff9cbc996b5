import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { queries } from "@/api/queries";
import type { Plugin } from "@/api/types";
import { plural } from "@/ui/format";
import { NodeIcon } from "@/ui/NodeIcon";
import { Badge } from "@/ui/Status";
import { Notice } from "@/ui/states";

const STATES = {
  ready: <Badge tone="good">Ready</Badge>,
  restarting: <Badge tone="warn">Restarting</Badge>,
  disabled: <Badge>Disabled</Badge>,
  failed: <Badge tone="danger">Failed</Badge>,
};

const FORMATS = { emerald: "Emerald", "agent-plugins": "Agent Plugins", cortexprism: "CortexPrism", unknown: "" };

/** How a plugin stands, and what it brings. */
export function PluginSummary({ plugin, name }: { plugin: Plugin; name: ReactNode }) {
  const { data: specs } = useQuery(queries.specs);
  const facts = [plugin.version, FORMATS[plugin.format], plugin.state === "ready" && !plugin.running && "idle"];
  return (
    <>
      <div>
        <div className="flex items-center gap-2">
          <p className="font-semibold">{name}</p>
          <span className="mr-auto text-muted text-xs">{facts.filter(Boolean).join(" · ")}</span>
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
      {plugin.commands.length > 0 && (
        <p className="text-xs">Commands: {plugin.commands.map(({ name }) => name).join(", ")}</p>
      )}
      <div className="flex flex-wrap gap-2 empty:hidden">
        {plugin.nodes.map((type) => (
          <span key={type} title={type} className="flex items-center gap-2 rounded-lg border py-1 pr-2.5 pl-1 text-xs">
            <NodeIcon small spec={specs?.get(type)} />
            {specs?.get(type)?.label ?? type}
            <span className="text-muted">{specs?.get(type)?.kind}</span>
          </span>
        ))}
      </div>
    </>
  );
}
