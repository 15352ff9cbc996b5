import { useEffect, useEffectEvent } from "react";
import { type RunEvent, subscribe } from "./events";
import { queryClient } from "./queries";

interface Live {
  /** The stream to follow: a pipeline's id, "" for all runs, undefined for none. */
  pipeline: string | undefined;
  concerns?: (event: RunEvent) => boolean;
  pauseMs?: number;
}

/**
 * Fetches the queries under a key again when events concern them. One fetch is
 * in flight at a time, with a pause that grows with its cost, so a flood of events stays cheap.
 */
export function useLive(key: string, { pipeline, concerns = isRunEvent, pauseMs = 500 }: Live) {
  const matters = useEffectEvent(concerns);
  useEffect(() => {
    if (pipeline === undefined) return;
    const filter = { queryKey: [key] };
    let stale = false;
    let busy = false;
    const drain = async () => {
      busy = true;
      while (stale) {
        // A fetch that is already under way may have been answered before the event.
        stale = queryClient.isFetching(filter) > 0;
        const start = performance.now();
        await queryClient.invalidateQueries(filter, { cancelRefetch: false });
        const breather = Math.min(2000, 6 * (performance.now() - start));
        await new Promise((resume) => setTimeout(resume, Math.max(pauseMs, breather)));
      }
      busy = false;
    };
    const unsubscribe = subscribe(pipeline, ({ reset, events }) => {
      stale ||= reset || events.some((event) => matters(event));
      if (stale && !busy) void drain();
    });
    return () => {
      stale = false;
      unsubscribe();
    };
  }, [key, pipeline, pauseMs]);
}

const isRunEvent = (event: RunEvent) => event.type === "run";
