import clsx from "clsx";
import { ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import { isObject, own } from "@/api/json";
import { pathExpression } from "@/graph/references";
import { Select } from "@/ui/inputs";
import { columnsOf, holds, isBranch, isFile, jsonLines, listsIn, pathOf, treeRows } from "./rows";
import { dragProps, Value, type ViewProps } from "./Value";
import { VirtualRows } from "./VirtualRows";

export function Tree({ value, needle, root, onOpen }: ViewProps) {
  const [toggled, setToggled] = useState<ReadonlySet<unknown>>(new Set());
  const rows = useMemo(() => treeRows(value, toggled, needle), [value, toggled, needle]);
  const toggle = (branch: unknown) => {
    const next = new Set(toggled);
    if (!next.delete(branch)) next.add(branch);
    setToggled(next);
  };
  const row = (index: number) => {
    const item = rows[index];
    if (!item) return null;
    const folds = isBranch(item.value) && !isFile(item.value);
    return (
      <button
        type="button"
        aria-expanded={folds ? item.open : undefined}
        className={clsx("flex w-full items-center gap-1 pr-3 text-left hover:bg-hover", root && "cursor-grab!")}
        style={{ paddingLeft: 8 + item.depth * 14 }}
        onClick={() => (folds ? toggle(item.value) : onOpen(item.value, pathOf(item)))}
        {...dragProps(root, () => pathOf(item))}
      >
        <ChevronRight className={clsx("size-3.5 text-muted", item.open && "rotate-90", !folds && "invisible")} />
        <span className="mr-1 max-w-1/2 shrink-0 truncate text-muted">{item.key}:</span>
        <span className="truncate">
          <Value value={item.value} />
        </span>
      </button>
    );
  };
  return <VirtualRows label="Tree" count={rows.length} row={row} />;
}

const MAX_COLUMNS = 60;
const CELL = "w-44 shrink-0 truncate border-r px-2 text-left";

export function Table({ value, needle, root, onOpen }: ViewProps) {
  const lists = useMemo(() => listsIn(value), [value]);
  const [chosen, setChosen] = useState("0");
  const list = lists[Number(chosen)] ?? lists[0];
  const items = useMemo(() => list?.items ?? [value], [list, value]);
  const allColumns = useMemo(() => columnsOf(items), [items]);
  const indexes = useMemo(
    () => [...items.keys()].filter((index) => !needle || holds(items[index], needle)),
    [items, needle],
  );
  const columns = allColumns.length ? allColumns.slice(0, MAX_COLUMNS) : ["value"];

  const row = (position: number) => {
    const index = indexes[position] ?? 0;
    const item = items[index];
    const base = list ? [...list.path, index] : [];
    const cells = isObject(item)
      ? columns.map((name) => ({ name, path: [...base, name], cell: own(item, name) }))
      : [{ name: "", path: base, cell: item }];
    return (
      <div className="flex h-6 w-fit min-w-full border-b">
        <span className="w-14 shrink-0 border-r px-2 text-right text-muted">{index}</span>
        {cells.map(({ name, path, cell }) =>
          cell === undefined ? (
            <span key={name} className={CELL} />
          ) : (
            <button
              key={name}
              type="button"
              className={clsx(CELL, "hover:bg-hover")}
              onClick={() => onOpen(cell, path)}
              {...dragProps(root, () => path)}
            >
              <Value value={cell} />
            </button>
          ),
        )}
      </div>
    );
  };
  const header = (
    <div className="sticky top-0 flex w-fit min-w-full border-y bg-canvas font-medium">
      <span className="w-14 shrink-0 border-r" />
      {columns.map((name) => (
        <span key={name} className={CELL}>
          {name}
        </span>
      ))}
      {allColumns.length > MAX_COLUMNS && <span className={CELL}>More in the tree</span>}
    </div>
  );
  const options = lists.map(({ path }, index) => ({
    value: String(index),
    label: pathExpression("", path).replace(/^\./, ""),
  }));
  return (
    <>
      {lists.length > 1 && (
        <Select
          small
          label="List to show"
          className="mx-3 mb-2"
          value={chosen}
          options={options}
          onChange={setChosen}
        />
      )}
      <VirtualRows label="Table" count={indexes.length} row={row} header={header} />
    </>
  );
}

export function Raw({ value, needle }: ViewProps) {
  const all = useMemo(() => jsonLines(value), [value]);
  const lines = useMemo(
    () => (needle ? all.filter((line) => line.toLowerCase().includes(needle)) : all),
    [all, needle],
  );
  return <VirtualRows label="JSON" count={lines.length} row={(index) => <pre className="px-3">{lines[index]}</pre>} />;
}
