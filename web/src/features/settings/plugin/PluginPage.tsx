import { useQuery } from "@tanstack/react-query";
import { Power, RefreshCw, ShieldCheck, Trash2 } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api } from "@/api";
import { queries, refresh } from "@/api/queries";
import { Button } from "@/ui/Button";
import { FormDialog } from "@/ui/Dialog";
import { Page } from "@/ui/Page";
import { Awaiting, Notice } from "@/ui/states";
import { toast } from "@/ui/toast";
import { Log } from "./Log";
import { Panel } from "./Panel";
import { Permissions } from "./Permissions";
import { PluginSettings } from "./PluginSettings";
import { PluginSummary } from "./PluginSummary";

export default function PluginPage({ id }: { id: string }) {
  const [, navigate] = useLocation();
  const query = useQuery({ queryKey: ["plugin", id], queryFn: () => api.plugin(id), refetchInterval: 5000, gcTime: 0 });
  const [removing, setRemoving] = useState(false);
  const [verdict, setVerdict] = useState<Awaited<ReturnType<typeof api.verifyPlugin>>>();
  const [updates, setUpdates] = useState(0);
  const plugin = query.data;
  if (!plugin) return <Awaiting queries={[query]} />;

  const change = (call: Promise<unknown>) =>
    call.finally(() => Promise.all([refresh({ queryKey: ["plugin", id] }), refresh(queries.specs)]));
  const update = async () => {
    await change(api.updatePlugin(id));
    // The verdict and the open panels were those of the old files.
    setVerdict(undefined);
    setUpdates(updates + 1);
    toast("Plugin updated");
  };
  const remove = async () => {
    await api.removePlugin(id);
    await Promise.all([refresh(queries.plugins), refresh(queries.specs)]);
    navigate("/settings/plugins");
  };
  const off = plugin.state === "disabled";
  const actions = (
    <>
      <Button icon={ShieldCheck} onClick={() => api.verifyPlugin(id).then(setVerdict)}>
        Verify
      </Button>
      {plugin.source && (
        <Button icon={RefreshCw} title={`From ${plugin.source}`} onClick={update}>
          Update
        </Button>
      )}
      <Button icon={Power} onClick={() => change(off ? api.enablePlugin(id) : api.disablePlugin(id))}>
        {off ? "Enable" : "Disable"}
      </Button>
      <Button variant="danger" icon={Trash2} onClick={() => setRemoving(true)}>
        Remove
      </Button>
    </>
  );
  const summary =
    verdict?.ok &&
    (verdict.declared ? "It matches the hash in its manifest." : "Its manifest declares no hash to compare with.");
  return (
    <Page title={plugin.name || id} actions={actions}>
      {verdict && (
        <Notice tone={verdict.ok ? "info" : "danger"}>
          {[summary, ...verdict.problems, ...verdict.warnings, verdict.sha256 && `SHA-256: ${verdict.sha256}`]
            .filter(Boolean)
            .join("\n")}
        </Notice>
      )}
      <div className="card space-y-3 p-4">
        <PluginSummary plugin={plugin} name={id} />
      </div>
      <div className="grid grid-cols-2 items-start gap-5 *:min-w-0 *:space-y-5">
        <div>
          <PluginSettings id={id} />
          {!off && plugin.panels.map((panel) => <Panel key={`${panel.id} ${updates}`} plugin={id} {...panel} />)}
          <Log id={id} />
        </div>
        <Permissions permissions={plugin.permissions} onChange={(body) => change(api.permit(id, body))} />
      </div>
      {removing && (
        <FormDialog
          danger
          title={`Remove ${id}?`}
          description="Its folder, settings and state are deleted, and pipelines that use its nodes stop working."
          action="Remove"
          onClose={() => setRemoving(false)}
          onSubmit={remove}
        />
      )}
    </Page>
  );
}
