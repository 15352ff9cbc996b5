import type { JsonObject } from "@/api/json";
import type { Document, Field, Node } from "@/api/types";

// The settings that every node and pipeline has, as forms. Names are the paths that problems use.

export const NODE_FIELDS: Field[] = [
  {
    name: "retry.attempts",
    label: "Attempts",
    type: "integer",
    literal: true,
    placeholder: "1",
    description: "How often to try in all, the first time included.",
  },
  {
    name: "retry.delay",
    label: "Delay between attempts",
    type: "duration",
    literal: true,
    placeholder: "1s",
    description: "Doubles after each attempt.",
  },
  {
    name: "timeout",
    label: "Timeout",
    type: "duration",
    literal: true,
    description: "Such as 30s or 5m. An attempt that takes longer fails.",
  },
  {
    name: "join",
    label: "With several inputs, run when",
    type: "select",
    literal: true,
    default: "any",
    options: [
      { value: "any", label: "At least one was taken" },
      { value: "all", label: "All were taken" },
    ],
  },
  {
    name: "disabled",
    label: "Disabled",
    type: "boolean",
    literal: true,
    description: "A disabled node passes its input on and takes none of its pins.",
  },
];

export const PIPELINE_FIELDS: Field[] = [
  { name: "name", label: "Name", type: "string", literal: true, required: true },
  { name: "description", label: "Description", type: "text", literal: true },
  {
    name: "timeout",
    label: "Timeout",
    type: "duration",
    literal: true,
    description: "Such as 10m or 2h. A run that takes longer fails.",
  },
  {
    name: "concurrency.limit",
    label: "Runs at a time",
    type: "integer",
    literal: true,
    placeholder: "No limit",
    description: "Further runs wait in the queue.",
  },
  {
    name: "concurrency.key",
    label: "Limit key",
    type: "string",
    placeholder: "{{ trigger.body.customer }}",
    description: "With a key, the limit holds for each of its values.",
  },
];

const text = (value: unknown) => (typeof value === "string" ? value : undefined);
const count = (value: unknown) => (Number.isSafeInteger(value) && Number(value) > 0 ? Number(value) : undefined);

/** What is wrong with counts that the document cannot hold. */
export const countProblems = (fields: Field[], values: JsonObject) =>
  fields
    .filter(({ name, type }) => type === "integer" && values[name] !== undefined && !count(values[name]))
    .map(({ name }) => ({ severity: "error" as const, field: name, message: "Write a whole number, 1 or more." }));

export const nodeValues = ({ retry, timeout, join, disabled }: Node): JsonObject => ({
  "retry.attempts": retry?.attempts,
  "retry.delay": retry?.delay,
  timeout,
  join,
  disabled,
});

export function nodeChanges(values: JsonObject): Partial<Node> {
  const attempts = count(values["retry.attempts"]);
  return {
    retry: attempts ? { attempts, delay: text(values["retry.delay"]) } : undefined,
    timeout: text(values.timeout),
    join: values.join === "all" ? "all" : undefined,
    disabled: values.disabled === true || undefined,
  };
}

export const pipelineValues = ({ name, description, timeout, concurrency }: Document): JsonObject => ({
  name,
  description,
  timeout,
  "concurrency.limit": concurrency?.limit,
  "concurrency.key": concurrency?.key,
});

export function pipelineChanges(values: JsonObject): Partial<Document> {
  const limit = count(values["concurrency.limit"]);
  return {
    name: text(values.name) ?? "",
    description: text(values.description),
    timeout: text(values.timeout),
    concurrency: limit ? { limit, key: text(values["concurrency.key"]) } : undefined,
  };
}
