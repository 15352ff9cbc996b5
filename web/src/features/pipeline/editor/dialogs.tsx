import { Radio } from "lucide-react";
import { useState } from "react";
import { useStore } from "zustand";
import { api } from "@/api";
import { isObject, type JsonObject, parseJson, patched, printJson } from "@/api/json";
import type { Node } from "@/api/types";
import { Form } from "@/forms/Form";
import { FormContext } from "@/forms/scope";
import { TextControl } from "@/forms/TextControl";
import { textCodec } from "@/forms/values";
import { labelOf, nameOf } from "@/graph/document";
import { Button } from "@/ui/Button";
import { Dialog, FormDialog } from "@/ui/Dialog";
import { Select, TextField } from "@/ui/inputs";
import { Notice } from "@/ui/states";
import { toast } from "@/ui/toast";
import { useEditor } from "./editor";
import { inputFields, lastInput, listen, runWith, triggersOf } from "./running";
import { countProblems, PIPELINE_FIELDS, pipelineChanges, pipelineValues } from "./settings";

interface Closable {
  onClose: () => void;
}

function JsonText({ label, text, onChange }: { label: string; text: string; onChange: (text: string) => void }) {
  return (
    <TextControl
      multiline
      label={label}
      syntax="literal"
      language="json"
      codec={textCodec}
      value={text || undefined}
      onChange={(next) => onChange(String(next ?? ""))}
    />
  );
}

export function InputDialog({ until, onClose }: Closable & { until?: string }) {
  const editor = useEditor();
  const triggers = triggersOf(editor, until);
  const startOf = (node: Node | undefined) => {
    const last = lastInput(editor);
    const input = (last?.trigger === node?.id ? last?.input : editor.specs.get(node?.type ?? "")?.sample) ?? {};
    return { node, text: printJson(input, 2), values: (isObject(input) ? input : {}) as JsonObject };
  };
  const [test, setTest] = useState(() => startOf(triggers[0]));
  const { node } = test;
  if (!node) return null;
  const spec = editor.specs.get(node.type);
  const fields = inputFields(node, spec);
  const submit = () =>
    runWith(
      editor,
      { trigger: node.id, input: fields.length ? test.values : parseJson(test.text.trim() || "{}") },
      until,
    );
  return (
    <FormDialog
      title="Run with test input"
      description="Run uses this input again until you change it."
      action="Run"
      onClose={onClose}
      onSubmit={submit}
    >
      {triggers.length > 1 && (
        <Select
          label="Trigger"
          value={node.id}
          options={triggers.map((each) => ({ value: each.id, label: labelOf(each, editor.specs.get(each.type)) }))}
          onChange={(id) => setTest(startOf(triggers.find((each) => each.id === id)))}
        />
      )}
      {node.pinned && <Notice tone="warn">This trigger's output is pinned. Unpin it for test input to count.</Notice>}
      {fields.length ? (
        <Form key={node.id} fields={fields} values={test.values} onChange={(values) => setTest({ ...test, values })} />
      ) : (
        <JsonText label="Test input" text={test.text} onChange={(text) => setTest({ ...test, text })} />
      )}
      {spec?.listens && (
        <Button small icon={Radio} onClick={() => listen(editor, node.id).then(onClose)}>
          Listen for a real call instead
        </Button>
      )}
    </FormDialog>
  );
}

export function PinDialog({ node, output, onClose }: Closable & { node: Node; output: unknown }) {
  const editor = useEditor();
  const [text, setText] = useState(() => printJson(output, 2));
  const pin = () => {
    const pinned = parseJson(text);
    if (!isObject(pinned)) throw new Error('An output is a JSON object, such as {"total": 12}.');
    editor.update(node.id, { pinned });
  };
  return (
    <FormDialog
      wide
      title="Pinned output"
      description="Test runs use this in place of running the node. Published runs never do."
      action="Pin"
      onClose={onClose}
      onSubmit={pin}
    >
      <JsonText label="Pinned output" text={text} onChange={setText} />
    </FormDialog>
  );
}

export function PublishDialog({ onClose }: Closable) {
  const { id, draft, doc, specs } = useEditor();
  const errors = useStore(draft.store, (state) => state.problems).filter(({ severity }) => severity === "error");
  const publish = async (value: (name: string) => string) => {
    await draft.withSaved((version) => api.publish(id, version, value("note")));
    toast(`Published as revision ${draft.store.getState().published}`);
  };
  return (
    <FormDialog
      title="Publish"
      description="The draft becomes a numbered revision, and its triggers start to answer."
      action="Publish"
      onClose={onClose}
      onSubmit={publish}
    >
      <TextField label="Note" name="note" placeholder="What changed, and why" autoComplete="off" />
      {errors.length > 0 && (
        <Notice tone="warn">
          {[
            "Fix these first:",
            ...errors
              .slice(0, 8)
              .map(({ node, message }) => (node ? `${nameOf(doc, specs, node)}: ${message}` : message)),
          ].join("\n")}
        </Notice>
      )}
    </FormDialog>
  );
}

export function SettingsDialog({ onClose }: Closable) {
  const { draft } = useEditor();
  const problems = useStore(draft.store, (state) => state.problems);
  const [values, setValues] = useState(() => pipelineValues(draft.doc));
  const scope = { problems: [...problems.filter(({ node }) => !node), ...countProblems(PIPELINE_FIELDS, values)] };
  const change = (next: JsonObject, gesture?: string) => {
    setValues(next);
    draft.edit(patched(draft.doc, pipelineChanges(next)), gesture);
  };
  return (
    <Dialog
      title="Pipeline settings"
      description="Changes are saved with the draft, and count once it is published."
      onClose={onClose}
    >
      <FormContext value={scope}>
        <Form fields={PIPELINE_FIELDS} values={values} onChange={change} />
      </FormContext>
    </Dialog>
  );
}
