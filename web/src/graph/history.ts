import type { Document } from "@/api/types";

const LIMIT = 200;
const PAUSE_MS = 1500;

/** Undo and redo. Documents share what an edit left alone, so a step costs about its difference. */
export interface History {
  doc: Document;
  past: Document[];
  future: Document[];
  last?: { gesture: string; at: number };
}

export const startHistory = (doc: Document): History => ({ doc, past: [], future: [], last: undefined });

/** Edits of one gesture, such as typing in a field, make one step until there is a pause. */
export function record(history: History, doc: Document, gesture?: string, now = Date.now()): History {
  const continues = gesture && history.last?.gesture === gesture && now - history.last.at < PAUSE_MS;
  const past = continues ? history.past : [...history.past.slice(1 - LIMIT), history.doc];
  return { doc, past, future: [], last: gesture ? { gesture, at: now } : undefined };
}

export function undo(history: History): History {
  const doc = history.past.at(-1);
  return doc
    ? { doc, past: history.past.slice(0, -1), future: [...history.future, history.doc], last: undefined }
    : history;
}

export function redo(history: History): History {
  const doc = history.future.at(-1);
  return doc
    ? { doc, past: [...history.past, history.doc], future: history.future.slice(0, -1), last: undefined }
    : history;
}
