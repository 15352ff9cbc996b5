// Small documents and specs for the graph's tests.

const spec = (type, kind, rest = {}) => [
  type,
  { type, kind, label: type, fields: [], defaults: {}, pins: [], ...rest },
];

export const specs = new Map([
  spec("start", "trigger"),
  spec("step", "action", {
    fields: [
      { name: "when", type: "expression" },
      { name: "script", type: "code", literal: true },
      { name: "aliases", type: "map", node_keys: true },
    ],
  }),
  spec("fork", "logic", { pins_from: "cases", pins: [{ id: "default" }] }),
  spec("loop", "logic", { pins: [{ id: "each", body: true }, { id: "done" }] }),
  spec("agent", "llm", { tool_pin: "tool" }),
  spec("tool", "tool"),
]);

export function edge(text) {
  const words = text.split(" ");
  return words.length > 2 ? { from: words[0], pin: words[1], to: words[2] } : { from: words[0], to: words[1] };
}

/** Nodes are objects, or written "id" or "id:type". Edges are written "from to" or "from pin to". */
export function doc(nodes, edges = []) {
  const node = (each, index) => {
    const [id, type = "step"] = typeof each === "string" ? each.split(":") : [];
    return { id, type, position: { x: 280 * index, y: 0 }, ...(id ? {} : each) };
  };
  return { version: 1, id: "p", name: "P", nodes: nodes.map(node), edges: edges.map(edge) };
}
