import type { Document, Edge } from "@/api/types";
import { groupBy, leadsToTools, nodeOf, reach, type Specs } from "./document";
import { remove } from "./edits";

/**
 * The document without its unfinished nodes and what follows them. A loop or an agent goes too
 * if a part of it does, since it would give another result without that part.
 */
export function withoutUnfinished(doc: Document, specs: Specs, unfinished: string[]): Document {
  const leadsToBody = ({ from, pin }: Edge) =>
    specs.get(nodeOf(doc, from)?.type ?? "")?.pins.some(({ id, body }) => body && id === pin);
  const toParts = doc.edges.filter((edge) => leadsToBody(edge) || leadsToTools(doc, specs, edge));
  const toOwners = [...groupBy(toParts, (edge) => edge.from)].flatMap(([owner, edges]) => {
    const heads = edges.map((edge) => edge.to);
    return [...reach(doc.edges, heads)].map((part) => ({ from: part, to: owner }));
  });
  return remove(doc, reach([...doc.edges, ...toOwners], unfinished));
}
