import { printJson } from "@/api/json";
import type { Change, Diff } from "@/graph/diff";
import { edgeKey, nameOf } from "@/graph/document";
import { Badge } from "@/ui/Status";
import { useBoard, useBoardState } from "../canvas/board";

const MARKS = {
  added: <Badge tone="good">Added</Badge>,
  removed: <Badge tone="danger">Removed</Badge>,
  changed: <Badge tone="warn">Changed</Badge>,
};

const show = (value: unknown) => (typeof value === "string" ? value : printJson(value, 2));

function Fields({ changes = [] }: { changes?: Change[] }) {
  return changes.map(({ field, before, after }) => (
    <div key={field} className="mt-2 text-xs *:block *:whitespace-pre-wrap *:break-words">
      <p className="mb-0.5 text-muted">{field}</p>
      {before !== undefined && (
        <del className="bg-danger/10 px-2 py-1 font-mono text-danger no-underline">− {show(before)}</del>
      )}
      {after !== undefined && (
        <ins className="bg-accent-bright/10 px-2 py-1 font-mono text-accent no-underline">+ {show(after)}</ins>
      )}
    </div>
  ));
}

/** What the canvas marks, in words. */
export function Changes({ diff }: { diff: Diff }) {
  const board = useBoard();
  const specs = useBoardState((state) => state.specs);
  const selected = useBoardState((state) => state.selected);
  const name = (id: string) => nameOf(diff.doc, specs, id);
  const edges = diff.doc.edges.flatMap((edge) => {
    const mark = diff.edges.get(edgeKey(edge));
    return mark ? [{ edge, mark }] : [];
  });
  return (
    <aside aria-label="Changes" tabIndex={0} className="w-72 shrink-0 overflow-y-auto border-l bg-surface 2xl:w-96">
      <h2 className="eyebrow border-b p-3">Changes</h2>
      {!diff.nodes.size && !edges.length && !diff.settings.length && (
        <p className="p-3 text-muted">Nothing differs that a published run would notice.</p>
      )}
      <ul className="divide-y *:p-3">
        {diff.settings.length > 0 && (
          <li>
            <p className="font-medium">Pipeline settings</p>
            <Fields changes={diff.settings} />
          </li>
        )}
        {[...diff.nodes].map(([id, mark]) => (
          <li key={id} className={selected.has(id) ? "shadow-[inset_2px_0_var(--color-ink)]" : undefined}>
            <button
              type="button"
              className="flex w-full items-center justify-between gap-2 font-medium"
              onClick={() => board.goTo(id)}
            >
              <span className="truncate">{name(id)}</span>
              {MARKS[mark]}
            </button>
            <Fields changes={diff.changes.get(id)} />
          </li>
        ))}
        {edges.map(({ edge, mark }) => (
          <li key={edgeKey(edge)} className="flex items-center justify-between gap-2 text-muted text-xs">
            {name(edge.from)} {edge.pin && `(${edge.pin})`} → {name(edge.to)}
            {MARKS[mark]}
          </li>
        ))}
      </ul>
    </aside>
  );
}
