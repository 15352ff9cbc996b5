import { keepPreviousData, useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { CircleAlert, Equal, Info, TriangleAlert } from "lucide-react";
import { useContext } from "react";
import { api } from "@/api";
import { type JsonObject, parseJson, printJson } from "@/api/json";
import type { Problem } from "@/api/types";
import { Copyable } from "@/ui/inputs";
import { useDebounced } from "@/ui/useDebounced";
import { FormContext } from "./scope";

const PAUSE_MS = 200;
const PREVIEW_LENGTH = 600;

export function Messages({ problems }: { problems: Problem[] }) {
  return problems.map(({ severity, message, field }) => (
    <p
      key={`${field} ${message}`}
      className={clsx("flex gap-1.5 text-xs", severity === "error" ? "text-danger" : "text-warn")}
    >
      {severity === "error" ? <CircleAlert className="mt-px size-3.5" /> : <TriangleAlert className="mt-px size-3.5" />}
      <span className="min-w-0 whitespace-pre-wrap break-words">{message}</span>
    </p>
  ));
}

/** What the field renders to, as the server computes and masks it. */
export function Preview({ path, value }: { path: string; value: unknown }) {
  const { preview } = useContext(FormContext);
  const settled = useDebounced(printJson(value), PAUSE_MS);
  const { data } = useQuery({
    queryKey: ["preview", preview?.key, path, settled],
    queryFn: async () => {
      const { value, error } = (await preview?.render(path, parseJson(settled))) ?? {};
      const text = error || (typeof value === "string" && value ? value : printJson(value));
      return {
        failed: Boolean(error),
        text: text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH)}…` : text,
      };
    },
    enabled: Boolean(preview),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  if (!data) return null;
  return (
    <output aria-label="Preview" className="flex gap-1.5 rounded-md bg-canvas px-2 py-1 text-muted text-xs">
      {data.failed ? <Info className="mt-px size-3.5 text-warn" /> : <Equal className="mt-px size-3.5" />}
      <span
        className={clsx(
          "line-clamp-4 min-w-0 whitespace-pre-wrap",
          data.failed ? "break-words" : "break-all font-mono text-ink",
        )}
      >
        {data.text}
      </span>
    </output>
  );
}

/** A field's choices or notes, which the server works out from the node's config. */
export function useLookup(field: string, enabled = true) {
  const { node } = useContext(FormContext);
  const config = useDebounced(printJson(node?.config ?? {}), PAUSE_MS);
  return useQuery({
    queryKey: ["lookup", node?.type, field, config],
    queryFn: () => api.lookup(node?.type ?? "", field, parseJson(config) as JsonObject),
    enabled: enabled && Boolean(node),
    placeholderData: keepPreviousData,
  });
}

export function Notes({ field }: { field: string }) {
  // A config that is wrong has no notes, and its problem shows beside them.
  const { data: notes = [] } = useLookup(field);
  const isAddress = ({ value }: { value: string }) => /^https?:\/\//.test(value);
  const lines = notes.filter((note) => !isAddress(note)).map(({ value, label }) => label || value);
  return (
    <>
      {notes.filter(isAddress).map(({ value }) => (
        <Copyable key={value} text={value} label="the address" />
      ))}
      {lines.length > 0 && (
        <p className="flex gap-1.5 whitespace-pre-line rounded-md bg-canvas px-2 py-1 font-mono text-xs">
          <Equal className="mt-px size-3.5 text-muted" />
          {lines.join("\n")}
        </p>
      )}
    </>
  );
}
