import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Activity, ChevronRight, ChevronsLeft } from "lucide-react";
import { Link, useSearchParams } from "wouter";
import { api } from "@/api";
import { useLive } from "@/api/live";
import { queries } from "@/api/queries";
import type { RunStatus, RunSummary } from "@/api/types";
import { Button } from "@/ui/Button";
import { elapsed } from "@/ui/format";
import { Select } from "@/ui/inputs";
import { Page } from "@/ui/Page";
import { Badge, STATUSES, StatusBadge } from "@/ui/Status";
import { Awaiting, Empty } from "@/ui/states";
import { Time } from "@/ui/Time";

const RUN_STATUSES: RunStatus[] = ["queued", "running", "waiting", "completed", "failed", "cancelled"];

function Row({ run, name }: { run: RunSummary; name: string }) {
  return (
    <tr className="relative">
      <td>
        <StatusBadge status={run.status} />
      </td>
      <td>
        <Link href={`/runs/${run.id}`} className="font-medium after:absolute after:inset-0">
          {name}
        </Link>
        <span className="ml-3 text-danger text-xs">{run.error}</span>
      </td>
      <td className="font-mono text-muted text-xs">{run.trigger}</td>
      <td>{run.test ? <Badge tone="violet">Test</Badge> : run.revision && <Badge>v{run.revision}</Badge>}</td>
      <td className="text-muted text-xs">
        <Time at={run.created_at} />
      </td>
      <td className="text-right text-muted text-xs tabular-nums">{elapsed(run.created_at, run.ended_at)}</td>
    </tr>
  );
}

export default function RunsPage() {
  const [params, setParams] = useSearchParams();
  const pipeline = params.get("pipeline") ?? undefined;
  const status = RUN_STATUSES.find((each) => each === params.get("status"));
  const cursor = params.get("cursor") ?? undefined;
  const show = (changes: Record<string, string | undefined>) =>
    setParams(
      Object.entries({ pipeline, status, ...changes }).filter((entry): entry is [string, string] => Boolean(entry[1])),
    );

  const filter = { pipeline, status, cursor, limit: 50 };
  const runs = useQuery({
    queryKey: ["runs", filter],
    queryFn: () => api.runs(filter),
    placeholderData: keepPreviousData,
  });
  useLive("runs", { pipeline: "" });
  const { data: pipelines = [] } = useQuery(queries.pipelines);
  const names = new Map(pipelines.map(({ id, name }) => [id, name || id]));
  if (pipeline && !names.has(pipeline)) names.set(pipeline, pipeline);

  const filters = (
    <>
      {pipeline && (
        <Link href={`/pipelines/${pipeline}`} className="link mr-2">
          Open in the editor
        </Link>
      )}
      <Select
        label="Pipeline"
        className="w-52"
        value={pipeline ?? ""}
        options={[{ value: "", label: "All pipelines" }, ...[...names].map(([value, label]) => ({ value, label }))]}
        onChange={(value) => show({ pipeline: value })}
      />
      <Select
        label="Status"
        className="w-36"
        value={status ?? ""}
        options={[
          { value: "", label: "Any status" },
          ...RUN_STATUSES.map((value) => ({ value, label: STATUSES[value].label })),
        ]}
        onChange={(value) => show({ status: value })}
      />
    </>
  );
  return (
    <Page title="Runs" description="Newest first. The list keeps itself up to date." actions={filters}>
      <div className="card overflow-hidden">
        {!runs.data ? (
          <Awaiting queries={[runs]} />
        ) : runs.data.items.length ? (
          <table className="listing">
            <thead>
              <tr>
                <th className="w-34">Status</th>
                <th>Pipeline</th>
                <th className="w-40">Trigger</th>
                <th className="w-24">Revision</th>
                <th className="w-32">Started</th>
                <th className="w-28 text-right">Duration</th>
              </tr>
            </thead>
            <tbody>
              {runs.data.items.map((run) => (
                <Row key={run.id} run={run} name={names.get(run.pipeline) ?? run.pipeline} />
              ))}
            </tbody>
          </table>
        ) : (
          <Empty icon={Activity} title={pipeline || status ? "No run matches" : "No runs yet"}>
            {pipeline || status
              ? "Change the filters, or wait here for one."
              : "Open a pipeline and press Run, or publish it and call its trigger."}
          </Empty>
        )}
      </div>
      <div className="flex justify-end gap-2">
        {cursor && (
          <Button icon={ChevronsLeft} onClick={() => show({})}>
            Newest
          </Button>
        )}
        {runs.data?.next && (
          <Button icon={ChevronRight} onClick={() => show({ cursor: runs.data.next ?? undefined })}>
            Older
          </Button>
        )}
      </div>
    </Page>
  );
}
