import { useQuery } from "@tanstack/react-query";
import { History, RotateCcw } from "lucide-react";
import { useMemo, useState } from "react";
import { Link, useLocation, useSearchParams } from "wouter";
import { useStore } from "zustand";
import { api } from "@/api";
import { queries } from "@/api/queries";
import type { Document, Revision } from "@/api/types";
import { diff } from "@/graph/diff";
import type { Specs } from "@/graph/document";
import type { Draft } from "@/graph/draft";
import { withPositions } from "@/graph/layout";
import { Button } from "@/ui/Button";
import { Select } from "@/ui/inputs";
import { Badge } from "@/ui/Status";
import { Awaiting, Empty } from "@/ui/states";
import { Time } from "@/ui/Time";
import { toast } from "@/ui/toast";
import { Board, BoardContext } from "../canvas/board";
import { Canvas } from "../canvas/Canvas";
import { useDraft } from "../drafts";
import { TopBar } from "../TopBar";
import { Changes } from "./Changes";

const DRAFT = "draft";

/** The document of a revision number, of the draft, or, for "", of nothing at all. */
function useVersion(id: string, draft: Draft, version: string) {
  const doc = useStore(draft.store, (state) => state.doc);
  const number = Number(version);
  const query = useQuery({
    queryKey: ["revision", id, number],
    queryFn: async () => withPositions((await api.revision(id, number)).document as Document, draft.specs),
    enabled: number > 0,
    gcTime: 0,
  });
  const nothing = useMemo(() => ({ ...doc, nodes: [], edges: [] }), [doc]);
  return { query, doc: version === DRAFT ? doc : number > 0 ? query.data : nothing };
}

function Comparison({ before, after, specs }: { before: Document; after: Document; specs: Specs }) {
  const { board, found } = useMemo(() => {
    const found = diff(before, after);
    const board = new Board(found.doc, specs);
    board.store.setState({ diff: found });
    return { board, found };
  }, [before, after, specs]);
  return (
    <BoardContext value={board}>
      <Canvas />
      <Changes diff={found} />
    </BoardContext>
  );
}

function Versions({ id, draft, revisions }: { id: string; draft: Draft; revisions: Revision[] }) {
  const [, navigate] = useLocation();
  const { published, changed } = useStore(draft.store);
  const versions = [DRAFT, ...revisions.map(({ number }) => String(number))];
  const shown = useSearchParams()[0].get("revision") ?? (changed ? DRAFT : (versions[1] ?? DRAFT));
  const [chosen, setChosen] = useState<{ shown: string; against: string }>();
  const against = chosen?.shown === shown ? chosen.against : (versions[versions.indexOf(shown) + 1] ?? "");
  const after = useVersion(id, draft, shown);
  const before = useVersion(id, draft, against);
  const nameOf = (version: string) => (version === DRAFT ? "the draft" : version ? `v${version}` : "nothing");

  const restore = () => {
    if (after.doc) draft.edit(after.doc);
    toast(`Revision ${shown} is now the draft. Publish it to make it live, or undo.`);
    navigate(`/pipelines/${id}`);
  };
  const entry = (version: string) => ({
    href: `/pipelines/${id}/history?revision=${version}`,
    "aria-current": version === shown || undefined,
    className: "block rounded-md px-2.5 py-2 hover:bg-hover aria-[current]:bg-hover",
  });
  const options = [...versions.filter((version) => version !== shown), ""].map((value) => ({
    value,
    label: `Compared with ${nameOf(value)}`,
  }));
  return (
    <>
      <TopBar pipeline={id} name={draft.doc.name} tab="History">
        <Select
          label="Compare with"
          value={against}
          options={options}
          onChange={(value) => setChosen({ shown, against: value })}
        />
        {shown !== DRAFT && (
          <Button variant="primary" icon={RotateCcw} disabled={!after.doc} onClick={restore}>
            Restore v{shown}
          </Button>
        )}
      </TopBar>
      <div className="flex min-h-0 flex-1">
        <nav aria-label="Revisions" className="w-56 shrink-0 space-y-0.5 overflow-y-auto border-r bg-surface p-1.5">
          <Link {...entry(DRAFT)}>
            <span className="block font-medium">Draft</span>
            <span className="text-muted text-xs">
              {changed || !published ? "Not published yet" : "The same as what is live"}
            </span>
          </Link>
          {revisions.map(({ number, note, author, created_at }) => (
            <Link key={number} {...entry(String(number))}>
              <span className="flex items-center justify-between font-medium">
                v{number} {number === published && <Badge tone="good">Live</Badge>}
              </span>
              <span className="line-clamp-3 break-words">{note}</span>
              <span className="text-muted text-xs">
                {author && `${author} · `}
                <Time at={created_at} />
              </span>
            </Link>
          ))}
        </nav>
        {before.doc && after.doc ? (
          <Comparison key={`${shown} ${against}`} before={before.doc} after={after.doc} specs={draft.specs} />
        ) : (
          <Awaiting queries={[before.query, after.query]} />
        )}
      </div>
    </>
  );
}

export default function HistoryPage({ id }: { id: string }) {
  const draft = useDraft(id);
  const revisions = useQuery({ ...queries.revisions(id), gcTime: 0 });
  if (!draft.data || !revisions.data) return <Awaiting queries={[draft, revisions]} />;
  if (revisions.data.length)
    return <Versions id={id} draft={draft.data} revisions={revisions.data.toSorted((a, b) => b.number - a.number)} />;
  return (
    <>
      <TopBar pipeline={id} name={draft.data.doc.name} tab="History" />
      <Empty
        icon={History}
        title="No revisions yet"
        action={
          <Link href={`/pipelines/${id}`} className="link">
            Back to the editor
          </Link>
        }
      >
        Each time you publish, a revision is kept here to compare and restore.
      </Empty>
    </>
  );
}
