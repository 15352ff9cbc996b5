import { useQuery } from "@tanstack/react-query";
import { useLayoutEffect } from "react";
import { useStore } from "zustand";
import { api } from "@/api";
import { useLive } from "@/api/live";
import { isActive, shownSteps } from "@/graph/steps";
import type { Board } from "../canvas/board";

/** Shows a run on the board and keeps it current. Events only say when to look; the server says what is true. */
export function useRun(board: Board, id: string | undefined) {
  const passes = useStore(board.store, (state) => state.passes);
  const query = useQuery({
    queryKey: ["run", id, passes],
    enabled: Boolean(id),
    gcTime: 0,
    async queryFn() {
      const run = await api.run(id ?? "");
      const timeline = await shownSteps(run, passes, (loop, pass) => api.pass(run.id, loop, pass));
      return { run: { ...run, steps: [] }, timeline };
    },
    placeholderData: (previous) => (previous?.run.id === id ? previous : undefined),
  });
  const { run, timeline } = query.data ?? {};
  useLive("run", {
    pipeline: run && isActive(run) ? run.pipeline : undefined,
    concerns: (event) => (event.type === "run" ? event.run.id : event.run_id) === id,
    pauseMs: 80,
  });
  useLayoutEffect(() => {
    const ofNodes = (timeline ?? []).filter(({ step }) => !step.name);
    board.store.setState({
      run,
      timeline: timeline ?? [],
      steps: new Map(ofNodes.map(({ step }) => [step.node, step])),
    });
  }, [board, run, timeline]);
  return query;
}
