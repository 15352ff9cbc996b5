import { createContext } from "react";
import type { JsonObject } from "@/api/json";
import type { NodeSpec, Problem } from "@/api/types";

/** The drag type that carries an expression from the data panes to a field. */
export const EXPRESSION_TYPE = "application/x-emerald-expression";

/** What a template may read. */
export interface Vocabulary {
  /** Earlier nodes, nearest first. */
  nodes: { id: string; label: string }[];
  secrets: string[];
  /** In a tool node, the arguments that the model may supply. */
  args?: string[];
  functions: { name: string; signature: string; description: string }[];
  /** The hints of `input`, `trigger` or `$('id')`, each written as a path below `input`. */
  hints(root: string): NodeSpec["hints"];
  /** Real data of such a root, where there is any. */
  data(root: string): Promise<unknown>;
}

/** What a form knows of its surroundings. A form outside a node, such as the Run form, knows none of it. */
export interface FormScope {
  problems: Problem[];
  vocabulary?: () => Promise<Vocabulary>;
  /** Renders a field's value. `key` changes when the same value could render differently. */
  preview?: { key: unknown[]; render(field: string, value: unknown): Promise<{ value?: unknown; error?: string }> };
  node?: { type: string; config: JsonObject };
}

export const FormContext = createContext<FormScope>({ problems: [] });
