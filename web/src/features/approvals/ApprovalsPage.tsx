import { useQuery } from "@tanstack/react-query";
import { Check, Inbox, X } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { api } from "@/api";
import { queries, refresh } from "@/api/queries";
import type { Approval } from "@/api/types";
import { Button } from "@/ui/Button";
import { Page } from "@/ui/Page";
import { Awaiting, Empty } from "@/ui/states";
import { Time } from "@/ui/Time";
import { toast } from "@/ui/toast";

function Request({ approval, pipeline }: { approval: Approval; pipeline: string }) {
  const [comment, setComment] = useState("");
  const answer = (approved: boolean) =>
    api
      .answer(approval.id, approved, comment)
      .then(() => toast(approved ? "Approved" : "Rejected"))
      .finally(() => refresh(queries.approvals));
  return (
    <li className="card">
      <div className="p-4">
        <h2 className="break-words font-semibold text-[15px]">{approval.title || approval.node}</h2>
        <p className="mt-0.5 text-muted text-xs">
          <Link href={`/runs/${approval.run}`} className="link">
            {pipeline}
          </Link>
          {" · asked "}
          <Time at={approval.created_at} />
          {approval.expires_at && (
            <>
              {" · expires "}
              <Time at={approval.expires_at} />
            </>
          )}
        </p>
        {approval.message && <p className="mt-3 whitespace-pre-wrap break-words">{approval.message}</p>}
      </div>
      <div className="flex gap-2 border-t p-3">
        <input
          aria-label="Comment"
          placeholder="Add a comment (optional)"
          className="control"
          value={comment}
          onChange={(event) => setComment(event.target.value)}
        />
        <Button variant="danger" icon={X} onClick={() => answer(false)}>
          Reject
        </Button>
        <Button variant="primary" icon={Check} onClick={() => answer(true)}>
          Approve
        </Button>
      </div>
    </li>
  );
}

export default function ApprovalsPage() {
  // An approval beside a branch that still runs changes no run's status, so no run event tells of it.
  const approvals = useQuery({ ...queries.approvals, refetchInterval: 5000 });
  const { data: pipelines } = useQuery(queries.pipelines);
  const nameOf = (id: string) => pipelines?.find((pipeline) => pipeline.id === id)?.name ?? id;
  return (
    <Page title="Approvals" description="Runs that wait for someone to decide.">
      {!approvals.data ? (
        <Awaiting queries={[approvals]} />
      ) : approvals.data.length ? (
        <ul className="max-w-3xl space-y-4">
          {approvals.data.map((approval) => (
            <Request key={approval.id} approval={approval} pipeline={nameOf(approval.pipeline)} />
          ))}
        </ul>
      ) : (
        <div className="card">
          <Empty icon={Inbox} title="Nothing waits for you">
            Add an approval node to a pipeline, and its requests arrive here.
          </Empty>
        </div>
      )}
    </Page>
  );
}
