import type { Document, Edge } from "@/api/types";
import { edgeKey, leadsToTools, nameOf, nodeOf, reach, type Specs } from "./document";

/** How many edges enter a loop's body other than through the loop's own pin. */
function bodyCrossings(doc: Document, specs: Specs, edges: Edge[]) {
  let count = 0;
  for (const node of doc.nodes) {
    const pin = specs.get(node.type)?.pins.find(({ body }) => body);
    if (!pin) continue;
    const opens = (edge: Edge) => edge.from === node.id && edge.pin === pin.id;
    const entries = edges.filter(opens).map((edge) => edge.to);
    const body = reach(edges, entries);
    count += edges.filter((edge) => body.has(edge.to) && !body.has(edge.from) && !opens(edge)).length;
  }
  return count;
}

/** Why this edge cannot be added, or undefined when it can. */
export function refusal(doc: Document, specs: Specs, edge: Edge): string | undefined {
  const kind = specs.get(nodeOf(doc, edge.to)?.type ?? "")?.kind;
  if (edge.from === edge.to) return "A node cannot lead to itself.";
  if (kind === "trigger") return "A trigger starts a run, so nothing can lead into it.";
  if (kind === "visual") return "Notes and groups take no connections.";
  if ((kind === "tool") !== leadsToTools(doc, specs, edge))
    return "Tools, and only tools, hang on an agent's Tools pin.";
  if (doc.edges.some((other) => edgeKey(other) === edgeKey(edge))) return "These are already connected.";
  if (reach(doc.edges, [edge.to]).has(edge.from)) {
    return `That would make a cycle: ${nameOf(doc, specs, edge.to)} already leads to ${nameOf(doc, specs, edge.from)}.`;
  }
  if (bodyCrossings(doc, specs, [...doc.edges, edge]) > bodyCrossings(doc, specs, doc.edges)) {
    return "A connection cannot cross into or out of a loop's body.";
  }
  return undefined;
}
