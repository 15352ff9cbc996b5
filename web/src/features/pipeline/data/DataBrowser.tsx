import { Download } from "lucide-react";
import { useDeferredValue, useState } from "react";
import { printJson } from "@/api/json";
import { pathExpression } from "@/graph/references";
import { IconButton } from "@/ui/Button";
import { download } from "@/ui/browser";
import { SearchField, Segments } from "@/ui/inputs";
import { useDebounced } from "@/ui/useDebounced";
import { isBranch, isFile, type Path } from "./rows";
import { ValueDialog } from "./ValueDialog";
import { Raw, Table, Tree } from "./views";

const VIEWS = { Tree, Table, JSON: Raw };

interface Props {
  value: unknown;
  /** The expression that reads this value in a template. With it, parts can be dragged into fields. */
  root?: string;
  /** The run that holds the value's files. */
  run?: string;
}

/** Any JSON value, as text only: a tree, a table or raw, with search. */
export function DataBrowser({ value, root, run }: Props) {
  const [view, setView] = useState<keyof typeof VIEWS>("Tree");
  const [query, setQuery] = useState("");
  const [opened, setOpened] = useState<{ value: unknown; path: Path }>();
  const needle = useDebounced(query.trim().toLowerCase(), 120);
  const shown = useDeferredValue(view);
  const View = isBranch(value) ? VIEWS[shown] : Raw;
  const data = isFile(value) && !root && shown === "Tree" ? { file: value } : value;
  return (
    <div className="flex min-h-0 flex-1 flex-col">
      <div className="flex items-center gap-1.5 py-2 pr-2 pl-3">
        <Segments label="View" value={view} options={["Tree", "Table", "JSON"]} onChange={setView} />
        <SearchField small label="Search data" value={query} onChange={setQuery} />
        <IconButton
          small
          icon={Download}
          label="Download as JSON"
          onClick={() => download("data.json", printJson(value, 2))}
        />
      </div>
      <View value={data} needle={needle} root={root} onOpen={(part, path) => setOpened({ value: part, path })} />
      {opened && (
        <ValueDialog
          value={opened.value}
          title={pathExpression(root ?? "", opened.path).replace(/^\./, "")}
          isExpression={Boolean(root)}
          run={run}
          onClose={() => setOpened(undefined)}
        />
      )}
    </div>
  );
}
