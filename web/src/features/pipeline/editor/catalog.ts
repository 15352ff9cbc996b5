import type { NodeSpec } from "@/api/types";
import type { Specs } from "@/graph/document";

const KINDS: Record<NodeSpec["kind"], string> = {
  trigger: "Triggers",
  action: "Actions",
  logic: "Logic",
  llm: "AI",
  tool: "Agent tools",
  visual: "Canvas",
};

/** Where a node type stands in menus: its kind, then its menu path. */
export const menuOf = (spec: NodeSpec) => [KINDS[spec.kind], ...spec.menu_path];

export const searchText = (spec: NodeSpec): [string, string] => [
  spec.label,
  [...menuOf(spec), spec.type, spec.description].join(" "),
];

export function sortedSpecs(specs: Specs) {
  const order = Object.keys(KINDS);
  return [...specs.values()].sort(
    (a, b) =>
      order.indexOf(a.kind) - order.indexOf(b.kind) ||
      a.menu_path.join().localeCompare(b.menu_path.join()) ||
      a.label.localeCompare(b.label),
  );
}
