import { useQuery } from "@tanstack/react-query";
import { Braces, KeyRound } from "lucide-react";
import { useContext, useState } from "react";
import { isObject } from "@/api/json";
import { queries } from "@/api/queries";
import type { Field } from "@/api/types";
import { hasTemplate } from "@/graph/references";
import { IconButton } from "@/ui/Button";
import { Switch } from "@/ui/inputs";
import { Menu } from "@/ui/Menu";
import { EntriesControl } from "./EntriesControl";
import { Messages, Notes, Preview, useLookup } from "./feedback";
import { ListControl } from "./ListControl";
import { SelectControl } from "./SelectControl";
import { FormContext } from "./scope";
import { TextControl } from "./TextControl";
import { jsonCodec, liesIn, numberCodec, textCodec, tryJson } from "./values";

export interface ControlProps {
  field: Field;
  path: string;
  value: unknown;
  onChange: (value: unknown, gesture?: string) => void;
  makesPins?: boolean;
  invalid?: boolean;
}

const isCollection = ({ type }: Field) => type === "list" || type === "map" || type === "object";
const isChoice = ({ type, lookup }: Field) => type === "select" || lookup === "options";

/** Whether the field's own control can show this value; if not, it is edited as text. */
function fitsControl(field: Field, value: unknown) {
  if (value === undefined) return true;
  if (field.type === "list") return Array.isArray(value);
  if (isCollection(field)) return isObject(value);
  return field.type === "boolean" ? typeof value === "boolean" : !hasTemplate(value);
}

export function ValueText({ field, path, value, onChange, invalid }: ControlProps) {
  const { type } = field;
  const structured = type === "json" || isCollection(field);
  const numeric = type === "number" || type === "integer";
  const codec = structured || type === "boolean" ? jsonCodec(2) : numeric ? numberCodec : textCodec;
  return (
    <TextControl
      label={field.label}
      value={value}
      codec={codec}
      onChange={(next) => onChange(next, path)}
      syntax={type === "expression" ? "expression" : field.literal ? "literal" : "template"}
      language={structured ? "json" : field.language}
      multiline={structured || type === "text" || type === "code"}
      placeholder={field.placeholder || codec.show(field.default)}
      invalid={invalid}
    />
  );
}

function SecretMenu({ field, onChange }: ControlProps) {
  const { data: secrets = [] } = useQuery(queries.secrets);
  const none = {
    label: "No secrets yet. Add one under Settings › Security.",
    group: "",
    enabled: () => false,
    run() {},
  };
  const commands = secrets.map(({ name }) => ({
    label: name,
    group: "",
    icon: KeyRound,
    run: () => onChange(`{{secret.${name}}}`),
  }));
  const label = `Use a secret for ${field.label}`;
  return (
    <Menu
      label={label}
      commands={commands.length ? commands : [none]}
      trigger={<IconButton small icon={KeyRound} label={label} />}
    />
  );
}

/** One field: its label, its control, and what the server says about its value. */
export function FormField(props: ControlProps) {
  const { field, path, value, onChange } = props;
  const scope = useContext(FormContext);
  const [wantsText, setWantsText] = useState(false);
  // When the server cannot list the choices, the value is typed.
  const lookup = useLookup(field.name, field.lookup === "options");
  const unlisted = field.lookup === "options" && lookup.error;
  const hasControl = isCollection(field) || (isChoice(field) && !unlisted) || field.type === "boolean";
  const fits = fitsControl(field, value);
  const asText = !hasControl || wantsText || !fits;
  // The fields of a list's items show their own problems.
  const nested = !asText && Boolean(field.fields?.length);
  const inItemField = (at = "") =>
    nested && field.fields?.some(({ name }) => liesIn(at.slice(path.length).replace(/^\[\d+\]\./, ""), name));
  const problems = scope.problems.filter((problem) => liesIn(problem.field, path) && !inItemField(problem.field));
  const invalid = problems.some((problem) => problem.severity === "error");
  const meantAsJson =
    typeof value === "string" && (field.type === "json" || isCollection(field)) && /^\s*(\[|\{(?!\{))/.test(value);
  const notJson = meantAsJson && !hasTemplate(value) && tryJson(value).error;

  const toggleText = () => {
    if (!fits) onChange(undefined);
    setWantsText(!asText);
  };
  const control = () => {
    if (asText) {
      const typeOn = (next: unknown, gesture?: string) => {
        setWantsText(true);
        onChange(next, gesture);
      };
      return <ValueText {...props} onChange={typeOn} invalid={invalid} />;
    }
    if (field.type === "list") return <ListControl {...props} />;
    if (isCollection(field)) return <EntriesControl {...props} />;
    return isChoice(field) && <SelectControl {...props} />;
  };

  return (
    <div className="space-y-1" data-field={path}>
      <div className="flex h-5 items-center gap-2">
        {field.type === "boolean" && !asText && (
          <Switch label={field.label} checked={Boolean(value ?? field.default)} onChange={onChange} />
        )}
        <span className="mr-auto font-medium text-xs">
          {field.label}
          {field.required && (
            <span className="ml-0.5 text-muted" title="Required">
              *
            </span>
          )}
        </span>
        {field.secret && <SecretMenu {...props} />}
        {hasControl && (isCollection(field) || !field.literal) && (
          <IconButton
            small
            icon={Braces}
            label={`Write ${field.label} as ${isCollection(field) ? "JSON" : "a template"}`}
            aria-pressed={asText}
            onClick={toggleText}
          />
        )}
      </div>
      {control()}
      <Messages
        problems={
          notJson
            ? [...problems, { severity: "warning", message: `This is not JSON, so it counts as text. ${notJson}` }]
            : problems
        }
      />
      {!invalid && !nested && !field.literal && (field.type === "expression" ? Boolean(value) : hasTemplate(value)) && (
        <Preview path={path} value={value} />
      )}
      {unlisted && <p className="text-muted text-xs">No choices to offer: {unlisted.message}</p>}
      {field.lookup === "notes" && <Notes field={field.name} />}
      {field.description && <p className="text-muted text-xs">{field.description}</p>}
    </div>
  );
}
