import { ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import type { NodeSpec } from "@/api/types";
import { groupBy } from "@/graph/document";
import { SearchField } from "@/ui/inputs";
import { NodeIcon } from "@/ui/NodeIcon";
import { search } from "@/ui/search";
import { useBoardState } from "../canvas/board";
import { NODE_TYPE } from "../canvas/Canvas";
import { menuOf, searchText, sortedSpecs } from "./catalog";
import { useEditor } from "./editor";

function Entry({ spec }: { spec: NodeSpec }) {
  const editor = useEditor();
  return (
    <button
      type="button"
      draggable
      title={spec.description}
      className="option w-full text-left hover:bg-hover focus-visible:bg-hover"
      onClick={() => editor.add(editor.nextPlace(), spec.type)}
      onDragStart={(event) => event.dataTransfer.setData(NODE_TYPE, spec.type)}
    >
      <NodeIcon small spec={spec} />
      <span className="truncate">{spec.label}</span>
    </button>
  );
}

/** The node types whose menu paths agree up to `depth`: those that end here, then a folder for each next name. */
function Folder({ specs, depth, searching }: { specs: NodeSpec[]; depth: number; searching?: boolean }) {
  return [...groupBy(specs, (spec) => menuOf(spec)[depth])].map(([name, members]) =>
    name === undefined ? (
      members.map((spec) => <Entry key={spec.type} spec={spec} />)
    ) : (
      // Every action is also a tool, so tools start folded.
      <details
        key={name}
        open={searching || depth > 0 || members[0]?.kind !== "tool"}
        aria-label={name}
        className={depth > 1 ? "pl-2" : undefined}
      >
        <summary
          className={`flex list-none items-center justify-between rounded px-2 hover:text-ink ${depth ? "h-6 text-muted text-xs" : "eyebrow mt-2 h-7 text-ink"}`}
        >
          {name}
          <ChevronRight className="size-3 text-muted [[open]>summary>&]:rotate-90" />
        </summary>
        <Folder specs={members} depth={depth + 1} />
      </details>
    ),
  );
}

export function Palette() {
  const specs = useBoardState((state) => state.specs);
  const sorted = useMemo(() => sortedSpecs(specs), [specs]);
  const [query, setQuery] = useState("");
  const found = search(sorted, query, searchText);
  return (
    <aside aria-label="Node palette" className="flex w-56 shrink-0 flex-col border-r bg-surface">
      <div className="px-2.5 pt-3 pb-1">
        <SearchField label="Search nodes" value={query} onChange={setQuery} />
      </div>
      <div className="overflow-y-auto px-1.5 pb-2">
        <Folder key={query} specs={found} depth={0} searching={query !== ""} />
        {!found.length && <p className="p-3 text-muted">No node matches. Plugins add more; see Settings.</p>}
      </div>
    </aside>
  );
}
