import { QueryClient, queryOptions } from "@tanstack/react-query";
import { api } from ".";
import { isTemporary } from "./errors";
import type { Step } from "./types";

export const queryClient = new QueryClient({
  defaultOptions: {
    // The server is often on this machine, where it answers although the browser is offline.
    queries: { networkMode: "always", retry: (count, error) => count < 1 && isTemporary(error) },
    mutations: { networkMode: "always" },
  },
});

const forever = Number.POSITIVE_INFINITY;

export const queries = {
  session: queryOptions({ queryKey: ["session"], queryFn: api.session, staleTime: forever }),
  specs: queryOptions({
    queryKey: ["specs"],
    queryFn: async () => new Map((await api.nodes()).map((spec) => [spec.type, spec])),
    staleTime: 60_000,
  }),
  functions: queryOptions({ queryKey: ["functions"], queryFn: api.functions, staleTime: forever }),
  examples: queryOptions({ queryKey: ["examples"], queryFn: api.examples, staleTime: forever }),
  pipelines: queryOptions({ queryKey: ["pipelines"], queryFn: api.pipelines }),
  approvals: queryOptions({ queryKey: ["approvals"], queryFn: api.approvals }),
  secrets: queryOptions({ queryKey: ["secrets"], queryFn: api.secrets, staleTime: 5000 }),
  tokens: queryOptions({ queryKey: ["tokens"], queryFn: api.tokens }),
  providers: queryOptions({ queryKey: ["providers"], queryFn: api.providers }),
  plugins: queryOptions({ queryKey: ["plugins"], queryFn: api.plugins }),
  revisions: (id: string) => queryOptions({ queryKey: ["revisions", id], queryFn: () => api.revisions(id) }),
  runDocument: (run: string) =>
    queryOptions({ queryKey: ["run-document", run], queryFn: () => api.runDocument(run), staleTime: forever }),
  /** A step with its data, which changes only with its status, attempt or rounds. */
  step: (run: string, step: Step) =>
    queryOptions({
      queryKey: ["step", run, step.id, step.status, step.attempt, step.passes?.total],
      queryFn: () => api.step(run, step.id),
      staleTime: forever,
      gcTime: 30_000,
      structuralSharing: false,
    }),
};

export const refresh = (query: { queryKey: readonly unknown[] }) =>
  queryClient.invalidateQueries({ queryKey: query.queryKey });
