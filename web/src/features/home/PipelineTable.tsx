import { useQuery } from "@tanstack/react-query";
import { Activity, Copy, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "@/api";
import { queries, refresh } from "@/api/queries";
import type { PipelineSummary } from "@/api/types";
import { FormDialog } from "@/ui/Dialog";
import { Menu } from "@/ui/Menu";
import { NodeIcon } from "@/ui/NodeIcon";
import { Badge, StatusBadge } from "@/ui/Status";
import { Time } from "@/ui/Time";

async function duplicate({ id, name }: PipelineSummary) {
  const { document } = await api.pipeline(id);
  await api.createPipeline({ ...document, id: "", name: `${name} copy` });
  await refresh(queries.pipelines);
}

function Row({ pipeline, onDelete }: { pipeline: PipelineSummary; onDelete: () => void }) {
  const [, navigate] = useLocation();
  const { data: specs } = useQuery(queries.specs);
  const { id, name, description, published, changed, last_run, triggers, updated_at } = pipeline;
  const commands = [
    {
      label: "Show runs",
      group: "use",
      icon: Activity,
      run: () => navigate(`/runs?pipeline=${encodeURIComponent(id)}`),
    },
    { label: "Duplicate", group: "use", icon: Copy, run: () => duplicate(pipeline) },
    { label: "Delete", group: "delete", icon: Trash2, run: onDelete },
  ];
  return (
    <tr>
      <td>
        <Link href={`/pipelines/${id}`} className="flex items-center gap-3 rounded py-2.5">
          <NodeIcon spec={specs?.get(triggers[0] ?? "") ?? { icon: "workflow", color: "" }} />
          <span className="min-w-0">
            <span className="block truncate font-medium">{name || id}</span>
            <span className="block truncate text-muted text-xs">{description}</span>
          </span>
        </Link>
      </td>
      <td>
        {published ? <Badge tone="good">Published v{published}</Badge> : <Badge>Draft</Badge>}
        {Boolean(published) && changed && <span className="ml-2 text-muted text-xs">edited</span>}
      </td>
      <td className="text-muted">
        {last_run ? (
          <Link href={`/runs/${last_run.id}`} className="flex items-center gap-2 rounded text-xs">
            <StatusBadge status={last_run.status} />
            <Time at={last_run.created_at} />
          </Link>
        ) : (
          <span className="text-xs">Never run</span>
        )}
      </td>
      <td className="text-muted text-xs">
        <Time at={updated_at} />
      </td>
      <td className="px-2!">
        <Menu label={`Actions for ${name}`} commands={commands} />
      </td>
    </tr>
  );
}

export function PipelineTable({ pipelines }: { pipelines: PipelineSummary[] }) {
  const [doomed, setDoomed] = useState<PipelineSummary>();
  return (
    <>
      <table className="listing">
        <thead>
          <tr>
            <th>Name</th>
            <th className="w-44">State</th>
            <th className="w-56">Last run</th>
            <th className="w-32">Edited</th>
            <th className="w-12">
              <span className="sr-only">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {pipelines.map((pipeline) => (
            <Row key={pipeline.id} pipeline={pipeline} onDelete={() => setDoomed(pipeline)} />
          ))}
        </tbody>
      </table>
      {doomed && (
        <FormDialog
          danger
          title={`Delete ${doomed.name}?`}
          description="Its draft and revisions go, and its triggers stop. This cannot be undone."
          action="Delete"
          onClose={() => setDoomed(undefined)}
          onSubmit={() => api.deletePipeline(doomed.id).then(() => refresh(queries.pipelines))}
        />
      )}
    </>
  );
}
