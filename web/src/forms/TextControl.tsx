import clsx from "clsx";
import { lazy, Suspense, useState } from "react";
import { equal } from "@/api/json";
import type { CodeEditorProps } from "./code/CodeEditor";
import type { Codec } from "./values";

const CodeEditor = lazy(() => import("./code/CodeEditor"));

interface Props extends Omit<CodeEditorProps, "text" | "onChange"> {
  value: unknown;
  codec: Codec;
  onChange: (value: unknown) => void;
}

/** Edits a value as text. The text stays as it was typed until the value changes from elsewhere, as by undo. */
export function TextControl({ value, codec, onChange, ...editor }: Props) {
  const [typed, setTyped] = useState(() => ({ value, text: codec.show(value) }));
  const text = equal(typed.value, value) ? typed.text : codec.show(value);
  const change = (next: string) => {
    const read = codec.read(next);
    setTyped({ value: read, text: next });
    onChange(read);
  };
  return (
    <div
      className={clsx(
        "control px-0",
        editor.multiline && "min-h-17 [--editor-height:66px]",
        editor.invalid && "border-danger/60",
      )}
    >
      <Suspense fallback={<p className="truncate px-2.25 py-1.5 font-mono text-xs leading-4.5">{text}</p>}>
        <CodeEditor {...editor} text={text} onChange={change} />
      </Suspense>
    </div>
  );
}
