import type { ReactFlowInstance } from "@xyflow/react";
import { createContext, useContext } from "react";
import { createStore, useStore } from "zustand";
import type { Document, Edge, Position, Problem, Run, Step } from "@/api/types";
import type { Mark } from "@/graph/diff";
import { nodeOf, type Specs } from "@/graph/document";
import type { Placement } from "@/graph/edits";
import type { PassChoice, ShownStep } from "@/graph/steps";
import { Drag } from "./drag";

export interface BoardState {
  doc: Document;
  specs: Specs;
  selected: ReadonlySet<string>;
  selectedEdges: ReadonlySet<string>;
  inspecting: boolean;
  /** A node to bring into view. A new object asks again. */
  reveal?: { id: string };
  problems: ReadonlyMap<string | undefined, Problem[]>;
  edgeProblems: ReadonlyMap<string, string>;
  run?: Run;
  /** The run's steps on show, by node id, and the same in order. */
  steps: ReadonlyMap<string, Step>;
  timeline: ShownStep[];
  passes: PassChoice;
  diff?: { nodes: ReadonlyMap<string, Mark>; edges: ReadonlyMap<string, Mark> };
}

/** What the canvas asks of an editor. Without it the canvas only shows. */
export interface Editing {
  move(ids: ReadonlySet<string>, by: Position): void;
  resize(id: string, size: { width: number; height: number }): void;
  connect(edge: Edge): void;
  disconnect(key: string): void;
  /** Adds a node of this type, or asks for the type. */
  add(placement: Placement, type?: string): void;
  openMenu(screen: Position, edge?: Edge): void;
}

/** Everything that one canvas shows. Each node and edge watches only its own part. */
export class Board {
  readonly store;
  readonly drag = new Drag();
  editing?: Editing;
  flow?: ReactFlowInstance;
  element: HTMLElement | null = null;
  /** Where on the screen the pointer is, while it is over the canvas. */
  pointer?: Position;

  constructor(doc: Document, specs: Specs) {
    this.store = createStore<BoardState>(() => ({
      doc,
      specs,
      selected: new Set(),
      selectedEdges: new Set(),
      inspecting: false,
      problems: new Map(),
      edgeProblems: new Map(),
      steps: new Map(),
      timeline: [],
      passes: {},
    }));
  }

  get state() {
    return this.store.getState();
  }

  select(ids: Iterable<string>, edges: Iterable<string> = []) {
    this.store.setState({ selected: new Set(ids), selectedEdges: new Set(edges) });
  }

  /** Selects one node and brings it into view. */
  goTo(id: string) {
    this.select([id]);
    this.store.setState({ reveal: { id } });
  }

  inspect(id: string) {
    this.goTo(id);
    this.store.setState({ inspecting: true });
  }

  closeInspector() {
    this.store.setState({ inspecting: false });
    this.element?.focus();
  }

  /** Opens this very step, of the several that a tool may have. */
  inspectStep(step: Step) {
    const parent = this.state.timeline.find((shown) => shown.step.id === step.parent)?.step.node;
    if (parent && step.pass !== undefined && isAgent(this.state, parent)) this.showPass(parent, step.pass);
    this.inspect(step.node);
  }

  showPass(loop: string, pass: number) {
    this.store.setState(({ passes }) => ({ passes: { ...passes, [loop]: pass } }));
  }

  toCanvas(screen: Position) {
    return this.flow?.screenToFlowPosition(screen) ?? screen;
  }

  /** Where something new belongs when nothing else says: at the pointer, or in the middle of the view. */
  spot() {
    const { x = 0, y = 0, width = 0, height = 0 } = this.element?.getBoundingClientRect() ?? {};
    return this.toCanvas(this.pointer ?? { x: x + width / 3, y: y + height / 2 - 32 });
  }

  fit = () => void this.flow?.fitView(FIT);
}

export const FIT = { maxZoom: 1, padding: { x: "40px", y: "72px" } } as const;

/** The selected node, when there is exactly one. */
export const soleNode = ({ doc, selected }: BoardState) =>
  selected.size === 1 ? nodeOf(doc, [...selected][0]) : undefined;

export const isAgent = ({ doc, specs }: BoardState, id: string | undefined) =>
  Boolean(specs.get(nodeOf(doc, id)?.type ?? "")?.tool_pin);

export const BoardContext = createContext<Board | undefined>(undefined);

export const useBoard = () => useContext(BoardContext) as Board;

export const useBoardState = <T>(select: (state: BoardState) => T) => useStore(useBoard().store, select);
