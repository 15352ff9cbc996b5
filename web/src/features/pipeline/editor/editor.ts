import { createContext, useContext } from "react";
import { createStore } from "zustand";
import type { Document, Edge, Listening, Node, Position } from "@/api/types";
import { refusal } from "@/graph/connections";
import { edgeKey, groupBy, leadsToTools, nodeOf, pinsOf, type Specs, takesInput } from "@/graph/document";
import type { Draft } from "@/graph/draft";
import { addNode, connect, moveNodes, type Placement, remove, updateNode } from "@/graph/edits";
import { toast } from "@/ui/toast";
import { Board, type Editing, soleNode } from "../canvas/board";

export type Overlay =
  | { kind: "add"; placement: Placement }
  | { kind: "connect"; node: Node }
  | { kind: "menu"; screen: Position; edge?: Edge }
  | { kind: "input"; until?: string }
  | { kind: "pin"; node: Node; output: unknown }
  | { kind: "publish" | "settings" };

export interface EditorState {
  overlay?: Overlay;
  chatting?: boolean;
  /** A trigger that waits for a test call, and the runs that were there before. */
  listening?: Listening & { node: string; known: string[] };
}

/** Joins a draft to its canvas. Commands and components act through it. */
export class Editor implements Editing {
  readonly id: string;
  readonly draft: Draft;
  readonly board: Board;
  readonly store = createStore<EditorState>(() => ({}));
  /** Shows a run's statuses and data on the draft, or none. */
  readonly showRun: (run?: string) => void;

  constructor(id: string, draft: Draft, showRun: (run?: string) => void) {
    this.id = id;
    this.draft = draft;
    this.showRun = showRun;
    this.board = new Board(draft.doc, draft.specs);
    this.board.editing = this;
  }

  get doc() {
    return this.draft.doc;
  }

  get specs() {
    return this.draft.specs;
  }

  get node() {
    return soleNode(this.board.state);
  }

  /** Keeps the board in step with the draft, until the returned function is called. */
  follow(specs: Specs) {
    this.draft.specs = specs;
    const showDoc = (doc: Document) => {
      const edges = new Set(doc.edges.map(edgeKey));
      const { selected, selectedEdges } = this.board.state;
      this.board.store.setState({
        doc,
        specs,
        selected: new Set([...selected].filter((id) => nodeOf(doc, id))),
        selectedEdges: new Set([...selectedEdges].filter((key) => edges.has(key))),
      });
    };
    const showProblems = () => {
      const { problems, doc } = this.draft.store.getState();
      const ofEdges = problems.flatMap(({ edge, message }) => {
        const found = doc.edges[edge ?? -1];
        return found ? [[edgeKey(found), message] as const] : [];
      });
      this.board.store.setState({
        problems: groupBy(problems, (problem) => problem.node),
        edgeProblems: new Map(ofEdges),
      });
    };
    showDoc(this.doc);
    showProblems();
    return this.draft.store.subscribe((state, old) => {
      if (state.doc !== old.doc) showDoc(state.doc);
      if (state.problems !== old.problems) showProblems();
    });
  }

  open = (overlay: Overlay) => this.store.setState({ overlay });

  /** Closes this overlay, unless another has taken its place. */
  close(overlay: Overlay) {
    if (this.store.getState().overlay === overlay) this.store.setState({ overlay: undefined });
  }

  update(id: string, changes: Partial<Node>, gesture?: string) {
    this.draft.edit(updateNode(this.doc, id, changes), gesture && `${id} ${gesture}`);
  }

  /** Where the next node goes: behind the selected node's first free pin, or into the selected edge. */
  nextPlace(): Placement {
    const { selected, selectedEdges } = this.board.state;
    const into = selected.size ? undefined : this.doc.edges.find((edge) => selectedEdges.has(edgeKey(edge)));
    if (into) return { into };
    const from = this.node;
    const pins = from ? pinsOf(from, this.specs.get(from.type)) : [];
    const free = pins.find(
      (pin) => !this.doc.edges.some((edge) => edge.from === from?.id && (edge.pin ?? "") === pin.id),
    );
    return from && pins.length ? { after: { from: from.id, pin: (free ?? pins[0])?.id } } : { at: this.board.spot() };
  }

  add(placement: Placement, type?: string) {
    const spec = this.specs.get(type ?? "");
    if (!spec) return this.open({ kind: "add", placement });
    const { at, into } = placement;
    const toolPin = this.specs.get(nodeOf(this.doc, placement.after?.from)?.type ?? "")?.tool_pin;
    const isTool = spec.kind === "tool";
    // Behind an agent, a tool takes the Tools pin and any other node the plain output.
    const after =
      placement.after && toolPin && (isTool || placement.after.pin === toolPin)
        ? { ...placement.after, pin: isTool ? toolPin : undefined }
        : placement.after;
    const lead = into ?? after;
    const joins = lead && takesInput(spec) && isTool === leadsToTools(this.doc, this.specs, lead) && !(isTool && into);
    const { doc, id } = addNode(
      this.doc,
      this.specs,
      spec,
      joins ? { at, after, into } : { at: at ?? this.board.spot() },
    );
    this.draft.edit(doc);
    this.board.goTo(id);
    this.board.element?.focus();
  }

  connect(edge: Edge) {
    const reason = refusal(this.doc, this.specs, edge);
    if (reason) toast(reason, true);
    else this.draft.edit(connect(this.doc, edge));
  }

  disconnect(key: string) {
    this.draft.edit(remove(this.doc, new Set(), new Set([key])));
  }

  move(ids: ReadonlySet<string>, by: Position, gesture?: string) {
    this.draft.edit(moveNodes(this.doc, ids, by), gesture);
  }

  resize(id: string, size: { width: number; height: number }) {
    this.update(id, { config: { ...nodeOf(this.doc, id)?.config, ...size } });
  }

  openMenu(screen: Position, edge?: Edge) {
    this.open({ kind: "menu", screen, edge });
  }
}

export const EditorContext = createContext<Editor | undefined>(undefined);

export const useEditor = () => useContext(EditorContext) as Editor;
