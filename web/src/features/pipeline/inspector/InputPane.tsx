import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { LogIn, Zap } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Node } from "@/api/types";
import { ancestorsOf, nameOf, takesInput } from "@/graph/document";
import { nodeReference } from "@/graph/references";
import { Select } from "@/ui/inputs";
import { Awaiting, Empty } from "@/ui/states";
import { useBoard, useBoardState } from "../canvas/board";
import { DataBrowser } from "../data/DataBrowser";
import { dragProps } from "../data/Value";
import { Pane } from "./Dock";
import { hintsOf, inputOf, outputOf } from "./sources";
import { useDataKey } from "./useDataKey";

function Hints({ node, root }: { node: Node; root: string }) {
  const hints = new Map(
    hintsOf(useBoard(), node.id, root).map((hint) => [hint.expression.replace(/^input/, root), hint.label]),
  );
  if (!hints.size) return null;
  return (
    <ul aria-label="Expected values" className="border-t py-1.5 text-xs">
      {[...hints].map(([expression, label]) => (
        <li
          key={expression}
          className="flex cursor-grab gap-3 px-3 leading-6 hover:bg-hover"
          {...dragProps(expression, () => [])}
        >
          <code className="shrink-0">{expression}</code>
          <span className="ml-auto truncate text-muted">{label}</span>
        </li>
      ))}
    </ul>
  );
}

/** What a node receives, or the output of any node before it. */
export function InputPane({ node, action }: { node: Node; action?: ReactNode }) {
  const board = useBoard();
  const [source, setSource] = useState("");
  const { doc, specs, run } = board.state;
  const isTrigger = useBoardState((state) => !takesInput(state.specs.get(node.type)));
  const query = useQuery({
    queryKey: ["input", node.id, source, useDataKey()],
    queryFn: async () => (await (source ? outputOf(board, source) : inputOf(board, node.id))) ?? null,
    placeholderData: keepPreviousData,
    structuralSharing: false,
    gcTime: 0,
  });
  const root = source ? nodeReference(source) : "input";
  const earlier = ancestorsOf(doc, node.id).map((id) => ({ value: id, label: `Output of ${nameOf(doc, specs, id)}` }));
  const tools = earlier.length > 0 && (
    <Select
      small
      label="Data to show"
      value={source}
      options={[{ value: "", label: "This node's input" }, ...earlier]}
      onChange={setSource}
    />
  );

  const content = () => {
    if (isTrigger)
      return (
        <Empty compact icon={Zap} title="A run starts here">
          What the trigger received is its output.
        </Empty>
      );
    if (query.data === undefined) return <Awaiting queries={[query]} />;
    if (query.data !== null) return <DataBrowser value={query.data} root={root} run={run?.id} />;
    if (!board.editing)
      return (
        <Empty compact icon={LogIn} title="No input">
          This node was given nothing in this run.
        </Empty>
      );
    return (
      <div className="flex min-h-0 flex-1 flex-col overflow-y-auto">
        <Empty compact icon={LogIn} title="No input yet" action={earlier.length > 0 && action}>
          {earlier.length
            ? "Run the nodes before this one, then drag their values into the fields."
            : "Connect a node to this one to give it data."}
        </Empty>
        <Hints node={node} root={root} />
      </div>
    );
  };
  return (
    <Pane title="Input" tools={tools}>
      {content()}
    </Pane>
  );
}
