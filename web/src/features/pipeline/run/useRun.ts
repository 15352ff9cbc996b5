import { useQuery } from "@tanstack/react-query";
import { useLayoutEffect } from "react";
import { useStore } from "zustand";
import { useShallow } from "zustand/shallow";
import { api } from "@/api";
import { useLive } from "@/api/live";
import { isActive, shownSteps, stepsByNode } from "@/graph/steps";
import type { Board } from "../canvas/board";

/** Shows a run on the board and keeps it current. Events only say when to look; the server says what is true. */
export function useRun(board: Board, id: string | undefined) {
  const passes = useStore(board.store, (state) => state.passes);
  const agents = useStore(
    board.store,
    useShallow(({ doc, specs }) => doc.nodes.filter((node) => specs.get(node.type)?.tool_pin).map((node) => node.id)),
  );
  const query = useQuery({
    queryKey: ["run", id, passes, agents],
    enabled: Boolean(id),
    gcTime: 0,
    async queryFn() {
      const run = await api.run(id ?? "");
      const timeline = await shownSteps(run, passes, agents, (loop, pass) => api.pass(run.id, loop, pass));
      return { run: { ...run, steps: [] }, timeline };
    },
    placeholderData: (previous) => (previous?.run.id === id ? previous : undefined),
  });
  const { run, timeline } = query.data ?? {};
  useLive("run", {
    pipeline: run && isActive(run) ? run.pipeline : undefined,
    concerns: (event) => event.type !== "token" && (event.type === "run" ? event.run.id : event.run_id) === id,
    pauseMs: 80,
  });
  useLayoutEffect(() => {
    board.store.setState({
      run,
      timeline: timeline ?? [],
      steps: stepsByNode(timeline ?? [], passes),
    });
  }, [board, run, timeline, passes]);
  return query;
}
