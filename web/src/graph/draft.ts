import { createStore } from "zustand/vanilla";
import { isTemporary, statusOf } from "@/api/errors";
import { equal } from "@/api/json";
import type { Document, Pipeline, Problem } from "@/api/types";
import { freshId, type Specs } from "./document";
import { changeId, idsOf } from "./edits";
import { type History, record, redo, startHistory, undo } from "./history";
import { withPositions } from "./layout";
import { collisions, merge, type Side } from "./merge";

const SAVE_DELAY_MS = 400;
const RETRY_MS = 2000;

export type SaveState = "saved" | "unsaved" | "offline" | "conflict" | "refused";

export interface DraftState extends History {
  save: SaveState;
  /** The places in conflict, or the server's reason for refusing the draft. */
  reasons: string[];
  problems: Problem[];
  published?: number;
  changed: boolean;
}

/** Edits that the server does not have yet, with the document that they grew from. */
export interface Unsaved {
  base: Document;
  doc: Document;
}

export interface Backend {
  load(): Promise<Pipeline>;
  save(doc: Document, version: number): Promise<Pipeline>;
  /** Keeps edits in the browser while the server cannot take them; undefined once it has. */
  keep(unsaved: Unsaved | undefined): void;
}

/** One pipeline as this tab edits it: undo, saving by itself, and merging with what others saved. */
export class Draft {
  readonly store;
  specs: Specs;
  private readonly backend: Backend;
  /** What the server holds at `version`. */
  private base: Document;
  private version: number;
  private timer?: ReturnType<typeof setTimeout>;
  private queue: Promise<unknown> = Promise.resolve();
  private contested?: Pipeline;

  constructor(pipeline: Pipeline, specs: Specs, backend: Backend) {
    this.specs = specs;
    this.backend = backend;
    this.base = withPositions(pipeline.document, specs);
    this.version = pipeline.version;
    this.store = createStore<DraftState>(() => ({
      ...startHistory(this.base),
      ...factsOf(pipeline),
      save: "saved",
      reasons: [],
    }));
  }

  get doc() {
    return this.store.getState().doc;
  }

  get unsaved(): Unsaved | undefined {
    return equal(this.doc, this.base) ? undefined : { base: this.base, doc: this.doc };
  }

  edit(doc: Document, gesture?: string) {
    if (!equal(doc, this.doc)) this.change(record(this.store.getState(), doc, gesture));
  }

  undo = () => this.change(undo(this.store.getState()));
  redo = () => this.change(redo(this.store.getState()));

  /** Takes over the edits that a closed tab left behind. */
  recover({ base, doc }: Unsaved) {
    const current = { ...factsOf(this.store.getState()), document: this.base, version: this.version } as Pipeline;
    this.base = base;
    this.store.setState(startHistory(doc));
    this.receive(current);
    return this.flush();
  }

  /** Saves now. Resolves to whether the server has everything. */
  flush = () => this.inTurn(() => this.saveAll());

  /** Brings in what others have saved since. */
  refresh = () =>
    this.inTurn(async () => {
      const pipeline = await this.backend.load();
      if (pipeline.version === this.version && this.unsaved) this.store.setState(factsOf(pipeline));
      else this.receive(pipeline);
    });

  resolve(prefer: Side) {
    if (this.contested) this.receive(this.contested, prefer);
    return this.flush();
  }

  /** Saves, then makes a call on the saved version, such as publishing it. */
  withSaved(call: (version: number) => Promise<Pipeline>) {
    return this.inTurn(async () => {
      if (!(await this.saveAll())) throw new Error("The draft is not saved yet. Try again once it is.");
      this.receive(await call(this.version));
    });
  }

  /** Calls go one at a time, so that an old answer never lands on newer state. */
  private inTurn<T>(task: () => Promise<T>) {
    const result = this.queue.then(task);
    this.queue = result.catch(() => undefined);
    return result;
  }

  private change(history: History) {
    const { save, doc } = this.store.getState();
    if (history.doc === doc) return;
    this.store.setState({ ...history, save: save === "saved" ? "unsaved" : save });
    this.schedule(SAVE_DELAY_MS);
  }

  private schedule(delay: number) {
    clearTimeout(this.timer);
    this.timer = setTimeout(this.flush, delay);
  }

  private receive(pipeline: Pipeline, prefer?: Side) {
    const theirs = withPositions(pipeline.document, this.specs);
    if (!equal(theirs, this.base)) {
      let mine = this.doc;
      for (const id of collisions(this.base, mine, theirs)) {
        mine = changeId(mine, this.specs, id, freshId(id, new Set([...idsOf(mine), ...idsOf(theirs)])));
      }
      const { doc, conflicts } = this.unsaved
        ? merge(this.base, mine, theirs, prefer ?? "mine")
        : { doc: theirs, conflicts: [] };
      if (conflicts.length && !prefer) {
        this.contested = pipeline;
        this.store.setState({ save: "conflict", reasons: conflicts });
        return;
      }
      // Undo starts afresh, or it would take away the other side's work.
      if (!equal(doc, this.doc)) this.store.setState(startHistory(doc));
    }
    this.contested = undefined;
    this.base = theirs;
    this.version = pipeline.version;
    this.store.setState({ ...factsOf(pipeline), save: this.unsaved ? "unsaved" : "saved", reasons: [] });
    if (this.unsaved) this.schedule(SAVE_DELAY_MS);
  }

  private async saveAll() {
    clearTimeout(this.timer);
    try {
      while (this.unsaved && !this.contested) await this.saveOnce();
      if (!this.contested) this.store.setState({ save: "saved", reasons: [] });
    } catch (error) {
      // An expired session is temporary too: the save goes through after signing in.
      const temporary = isTemporary(error) || statusOf(error) === 401;
      this.store.setState({ save: temporary ? "offline" : "refused", reasons: [(error as Error).message] });
      if (temporary) this.schedule(RETRY_MS);
    }
    this.backend.keep(this.unsaved);
    return this.store.getState().save === "saved";
  }

  private async saveOnce() {
    const { doc, version } = this;
    try {
      const saved = await this.backend.save(doc, version);
      this.base = doc;
      this.version = saved.version;
      this.store.setState(factsOf(saved));
    } catch (error) {
      if (statusOf(error) !== 409) throw error;
      const current = await this.backend.load();
      if (current.version === version) throw error;
      this.receive(current);
    }
  }
}

const factsOf = ({ problems, published, changed }: Pick<Pipeline, "problems" | "published" | "changed">) => ({
  problems,
  published,
  changed,
});
