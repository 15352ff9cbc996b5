import { isObject, printJson } from "@/api/json";

export type Path = (string | number)[];

export interface FileHandle {
  $file: string;
  name?: string;
  type?: string;
  size?: number;
}

export const isFile = (value: unknown): value is FileHandle => isObject(value) && typeof value.$file === "string";

export const isBranch = (value: unknown) => Array.isArray(value) || isObject(value);

const keysOf = (value: unknown): Path =>
  Array.isArray(value) ? [...value.keys()] : isObject(value) ? Object.keys(value) : [];

const childOf = (value: unknown, key: string | number) => (value as Record<string | number, unknown>)[key];

export const sizeOf = (value: unknown) => (Array.isArray(value) ? value.length : keysOf(value).length);

export interface TreeRow {
  key: string | number;
  value: unknown;
  parent?: TreeRow;
  depth: number;
  open: boolean;
}

export const pathOf = (row: TreeRow | undefined): Path => (row ? [...pathOf(row.parent), row.key] : []);

/** Whether a value or anything in it holds the needle, which is in lower case. */
export function holds(value: unknown, needle: string): boolean {
  if (Array.isArray(value)) return value.some((item) => holds(item, needle));
  if (!isObject(value)) return String(value).toLowerCase().includes(needle);
  return Object.keys(value).some((key) => key.toLowerCase().includes(needle) || holds(value[key], needle));
}

/**
 * The visible rows of a tree. Small branches near the top start open, and `toggled` holds the
 * branches that the user flipped. With a needle, only the ways to its matches show.
 */
export function treeRows(root: unknown, toggled: ReadonlySet<unknown>, needle: string) {
  const rows: TreeRow[] = [];
  const visit = (branch: unknown, parent: TreeRow | undefined, filter: string, small: boolean) => {
    const depth = parent ? parent.depth + 1 : 0;
    const keys = keysOf(branch);
    for (const key of keys) {
      const value = childOf(branch, key);
      const inner = typeof key === "string" && key.toLowerCase().includes(filter) ? "" : filter;
      if (inner && !holds(value, inner)) continue;
      const few = small && keys.length <= 30;
      const startsOpen = Boolean(inner) || (few && depth < 3 && !isFile(value));
      const row = { key, value, parent, depth, open: isBranch(value) && startsOpen !== toggled.has(value) };
      rows.push(row);
      if (row.open) visit(value, row, inner, few);
    }
  };
  visit(root, undefined, needle, true);
  return rows;
}

/** The lists near the top of a value, which a table can show; the longest first. */
export function listsIn(value: unknown, path: Path = []): { path: Path; items: unknown[] }[] {
  if (Array.isArray(value)) return value.length ? [{ path, items: value }] : [];
  if (!isObject(value) || path.length > 2) return [];
  return Object.keys(value)
    .slice(0, 100)
    .flatMap((key) => listsIn(value[key], [...path, key]))
    .sort((a, b) => b.items.length - a.items.length);
}

export function columnsOf(items: unknown[]) {
  const columns = new Set<string>();
  for (const item of items) if (isObject(item)) for (const key of Object.keys(item)) columns.add(key);
  return [...columns];
}

const LINE_LENGTH = 2000;

/** The lines of the JSON text, with very long ones cut into pieces that a browser can lay out. */
export function jsonLines(value: unknown) {
  return printJson(value, 2)
    .split("\n")
    .flatMap((line) =>
      line.length > LINE_LENGTH ? (line.match(new RegExp(`.{1,${LINE_LENGTH}}`, "gsu")) ?? []) : line,
    );
}
