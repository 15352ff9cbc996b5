import { useQuery } from "@tanstack/react-query";
import { api } from "@/api";
import { serverUrl } from "@/api/client";
import { isTemporary } from "@/api/errors";
import { parseJson, printJson } from "@/api/json";
import { queries, queryClient } from "@/api/queries";
import { Draft, type Unsaved } from "@/graph/draft";
import { toast } from "@/ui/toast";

/** The drafts that this tab has opened. They outlive their screen, so they go on saving after it is left. */
const drafts = new Map<string, Draft>();

const TAB = crypto.getRandomValues(new Uint32Array(2)).join("-");
/** A tab that cannot save renews its copy on every try. One that has not for this long has crashed. */
const ABANDONED_MS = 120_000;

const prefixOf = (id: string) => `emerald:unsaved:${serverUrl(".").pathname}:${encodeURIComponent(id)}:`;

function keep(id: string, unsaved: Unsaved | undefined, at = Date.now()) {
  try {
    if (unsaved) localStorage.setItem(prefixOf(id) + TAB, printJson({ ...unsaved, at }));
    else localStorage.removeItem(prefixOf(id) + TAB);
  } catch {
    toast("The browser has no room for a copy of your edits. Keep this tab open until they are saved.", true);
  }
}

/** Gives the draft the edits that closed tabs could not save. Those of open tabs stay theirs. */
async function adoptLeftovers(id: string, draft: Draft) {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(prefixOf(id)))) {
    const left = parseJson(localStorage.getItem(key) ?? "null") as (Unsaved & { at: number }) | null;
    if (!left || draft.unsaved || Date.now() - left.at < ABANDONED_MS) continue;
    await draft.recover(left);
    localStorage.removeItem(key);
  }
}

addEventListener("pagehide", () => {
  for (const [id, draft] of drafts) keep(id, draft.unsaved, 0);
});

addEventListener("beforeunload", (event) => {
  const stuck = [...drafts.values()].some((draft) => !["saved", "unsaved"].includes(draft.store.getState().save));
  if (stuck) event.preventDefault();
});

async function open(id: string) {
  const specs = queryClient.ensureQueryData(queries.specs);
  let draft = drafts.get(id);
  if (draft) {
    await draft.refresh().catch((error) => {
      if (!isTemporary(error)) throw error;
    });
  } else {
    const [pipeline, known] = await Promise.all([api.pipeline(id), specs]);
    draft = new Draft(pipeline, known, {
      load: () => api.pipeline(id),
      save: (doc, version) => api.savePipeline(id, doc, version),
      keep: (unsaved) => keep(id, unsaved),
    });
    drafts.set(id, draft);
  }
  await adoptLeftovers(id, draft);
  return draft;
}

/** The pipeline's draft, brought up to date whenever the tab is looked at again. */
export const useDraft = (id: string) =>
  useQuery({ queryKey: ["draft", id], queryFn: () => open(id), structuralSharing: false, gcTime: 0 });
