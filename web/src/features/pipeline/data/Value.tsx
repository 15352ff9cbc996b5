import { File } from "lucide-react";
import type { DragEvent } from "react";
import { printJson, typeOf } from "@/api/json";
import { EXPRESSION_TYPE } from "@/forms/scope";
import { pathExpression } from "@/graph/references";
import { bytes, plural } from "@/ui/format";
import { isFile, type Path, sizeOf } from "./rows";

const COLOURS = {
  text: "",
  number: "text-info",
  boolean: "text-violet",
  null: "text-muted",
  list: "text-muted",
  object: "text-muted",
};

/** A value on one line. */
export function Value({ value }: { value: unknown }) {
  if (isFile(value)) {
    return (
      <span className="text-accent">
        <File className="mr-1 inline size-3.5" />
        {String(value.name || "file")} · {bytes(Number(value.size))}
      </span>
    );
  }
  const type = typeOf(value);
  const summary =
    type === "list" ? `[${plural(sizeOf(value), "item")}]` : type === "object" && `{${plural(sizeOf(value), "key")}}`;
  return (
    <span className={COLOURS[type]}>
      {summary || printJson(typeof value === "string" ? value.slice(0, 400) : value)}
    </span>
  );
}

/** Lets an element be dragged into a field, where it becomes the template of this path. */
export function dragProps(root: string | undefined, path: () => Path) {
  if (!root) return {};
  const onDragStart = ({ dataTransfer }: DragEvent) => {
    const expression = pathExpression(root, path());
    dataTransfer.setData(EXPRESSION_TYPE, expression);
    dataTransfer.setData("text/plain", `{{ ${expression} }}`);
  };
  return { draggable: true, onDragStart };
}

export interface ViewProps {
  value: unknown;
  needle: string;
  /** The expression that reads the whole value, where templates can. */
  root?: string;
  onOpen: (value: unknown, path: Path) => void;
}
