import { useQuery } from "@tanstack/react-query";
import { Plus, Puzzle, RefreshCw } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "@/api";
import { queries, refresh } from "@/api/queries";
import { Button } from "@/ui/Button";
import { FormDialog } from "@/ui/Dialog";
import { TextField } from "@/ui/inputs";
import { Section } from "@/ui/Page";
import { Awaiting, Empty } from "@/ui/states";
import { toast } from "@/ui/toast";
import { PluginSummary } from "./plugin/PluginSummary";

async function reload() {
  await api.reloadPlugins();
  await Promise.all([refresh(queries.plugins), refresh(queries.specs)]);
  toast("Plugins reloaded");
}

export function Plugins() {
  const plugins = useQuery({ ...queries.plugins, refetchInterval: 5000 });
  const [, navigate] = useLocation();
  const [installing, setInstalling] = useState(false);
  const install = async (source: string) => {
    const { id } = await api.installPlugin(source);
    await refresh(queries.specs);
    navigate(`/settings/plugins/${id}`);
  };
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
        <div className="flex gap-2">
          <Button icon={RefreshCw} onClick={reload}>
            Reload
          </Button>
          <Button icon={Plus} onClick={() => setInstalling(true)}>
            Install a plugin
          </Button>
        </div>
      }
    >
      {!items.length && (
        <div className="card">
          <Empty icon={Puzzle} title="No plugins yet">
            Install one, or put its folder there and press Reload.
          </Empty>
        </div>
      )}
      <ul className="space-y-3">
        {items.map((plugin) => (
          <li key={plugin.dir} className="card space-y-3 p-4">
            <PluginSummary
              plugin={plugin}
              name={
                plugin.id ? (
                  <Link href={`/settings/plugins/${plugin.id}`} className="link">
                    {plugin.name || plugin.id}
                  </Link>
                ) : (
                  plugin.dir
                )
              }
            />
          </li>
        ))}
      </ul>
      {installing && (
        <FormDialog
          title="Install a plugin"
          description="It is copied into the plugins folder and started. Install only what you trust."
          action="Install"
          onClose={() => setInstalling(false)}
          onSubmit={(value) => install(value("source").trim())}
        >
          <TextField
            label="Source"
            name="source"
            required
            autoComplete="off"
            hint="A folder on the server, or the address of a git repository."
          />
        </FormDialog>
      )}
    </Section>
  );
}
