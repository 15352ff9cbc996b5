import { useCallback, useMemo, useState } from "react";
import { api } from "@/api";
import { equal, type JsonObject, patched } from "@/api/json";
import type { Node, NodeSpec, Problem } from "@/api/types";
import { Form } from "@/forms/Form";
import { FormContext, type FormScope } from "@/forms/scope";
import { isShown, liesIn } from "@/forms/values";
import { ancestorsOf, canFail, nodeOf } from "@/graph/document";
import { changeId, configure } from "@/graph/edits";
import { Segments, TextField } from "@/ui/inputs";
import { Notice } from "@/ui/states";
import { useBoardState } from "../canvas/board";
import { Pane } from "../inspector/Dock";
import { vocabularyOf } from "../inspector/sources";
import { useDataKey } from "../inspector/useDataKey";
import { useEditor } from "./editor";
import { countProblems, NODE_FIELDS, nodeChanges, nodeValues } from "./settings";

const NONE: Problem[] = [];
const EMPTY: JsonObject = {};

interface Props {
  node: Node;
  spec: NodeSpec | undefined;
  problems: Problem[];
}

function Config({ node, spec, problems }: Props) {
  const editor = useEditor();
  const { id, type, config = EMPTY } = node;
  const dataKey = useDataKey();
  const vocabulary = useCallback(() => vocabularyOf(editor.board, id), [editor, id]);
  const scope = useMemo<FormScope>(() => {
    const render = async (field: string, value: unknown) => {
      const run = editor.board.state.run?.id;
      const inPass = [id, ...ancestorsOf(editor.doc, id)]
        .map((each) => editor.board.state.steps.get(each))
        .find((step) => step?.parent !== undefined);
      const preview = await api.preview({ document: editor.doc, node: id, field, value, run, step: inPass?.id });
      const noData = !run && !editor.doc.nodes.some((each) => each.pinned);
      return preview.error && noData ? { error: "Run the pipeline once to see this value." } : preview;
    };
    // Lookups may ask another service, so writing a long text must not set them off.
    const prose = spec?.fields.filter((field) => field.type === "text" || field.type === "code") ?? [];
    const brief = patched(config, Object.fromEntries(prose.map(({ name }) => [name, undefined])));
    return { problems, vocabulary, node: { type, config: brief }, preview: { key: [editor.id, id, dataKey], render } };
  }, [editor, id, type, spec, config, problems, vocabulary, dataKey]);
  const change = (values: JsonObject, gesture?: string) =>
    editor.draft.edit(configure(editor.doc, editor.specs, id, values), gesture && `${id} ${gesture}`);

  if (!spec)
    return (
      <Notice tone="warn">
        This server has no node of type {type}. Its config is kept as it is. If a plugin brings it, see Settings ›
        Plugins.
      </Notice>
    );
  return (
    <FormContext value={scope}>
      <Form fields={spec.fields} values={config} pinsFrom={spec.pins_from} onChange={change} />
      <p className={spec.fields.length ? "border-t pt-3 text-muted text-xs" : "text-muted"}>{spec.description}</p>
    </FormContext>
  );
}

function IdField({ node }: { node: Node }) {
  const editor = useEditor();
  const [typed, setTyped] = useState(node.id);
  const id = typed.trim();
  const taken = id !== node.id && Boolean(nodeOf(editor.doc, id));
  const commit = () => {
    if (!id || taken || id === node.id) return;
    editor.draft.edit(changeId(editor.doc, editor.specs, node.id, id));
    editor.board.select([id]);
  };
  return (
    <TextField
      label="ID"
      value={typed}
      className="font-mono text-xs"
      aria-invalid={taken}
      hint={
        taken ? (
          <span className="text-danger">Another node has this ID.</span>
        ) : (
          "Templates name this node by its ID. Change it, and they follow."
        )
      }
      onChange={(event) => setTyped(event.target.value)}
      onBlur={commit}
      onKeyDown={(event) => event.key === "Enter" && commit()}
    />
  );
}

function Behaviour({ node, spec, problems }: Props) {
  const editor = useEditor();
  // Half-typed settings, such as a delay without attempts, live here until the node can hold them.
  const [typed, setTyped] = useState(() => nodeValues(node));
  const values = equal(nodeChanges(typed), nodeChanges(nodeValues(node))) ? typed : nodeValues(node);
  const fields = canFail(spec)
    ? NODE_FIELDS
    : NODE_FIELDS.filter(
        ({ name }) => (name === "disabled" && !spec?.shape) || (name === "timeout" && spec?.kind === "tool"),
      );
  const change = (next: JsonObject, gesture?: string) => {
    setTyped(next);
    editor.update(node.id, nodeChanges(next), gesture);
  };
  return (
    <FormContext value={{ problems: [...problems, ...countProblems(fields, values)] }}>
      <IdField node={node} />
      <Form fields={fields} values={values} onChange={change} />
    </FormContext>
  );
}

export function SettingsPane({ node }: { node: Node }) {
  const [tab, setTab] = useState<"Config" | "Behaviour">("Config");
  const spec = useBoardState((state) => state.specs.get(node.type));
  const problems = useBoardState((state) => state.problems.get(node.id)) ?? NONE;
  const fields =
    tab === "Behaviour"
      ? NODE_FIELDS
      : (spec?.fields ?? []).filter((field) => isShown(field, spec?.fields ?? [], node.config ?? EMPTY));
  const elsewhere = problems.filter(
    (problem) => !fields.some(({ name, advanced }) => !advanced && liesIn(problem.field, name)),
  );
  const Content = tab === "Config" ? Config : Behaviour;
  return (
    <Pane
      wide
      title="Settings"
      tools={<Segments label="Settings to show" value={tab} options={["Config", "Behaviour"]} onChange={setTab} />}
    >
      <div data-settings tabIndex={-1} className="flex-1 overflow-y-auto outline-none">
        <div className="mx-auto max-w-3xl space-y-3.5 p-3">
          {elsewhere.map(({ severity, field, message }) => (
            <Notice key={`${field} ${message}`} tone={severity === "error" ? "danger" : "warn"} className="text-xs">
              {field ? `${field}: ${message}` : message}
            </Notice>
          ))}
          <Content node={node} spec={spec} problems={problems} />
        </div>
      </div>
    </Pane>
  );
}
