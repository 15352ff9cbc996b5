import { ChevronRight } from "lucide-react";
import { type JsonObject, own, patched } from "@/api/json";
import type { Field } from "@/api/types";
import { FormField } from "./FormField";
import { isShown, withValue } from "./values";

interface Props {
  fields: Field[];
  values: JsonObject;
  /** `gesture` names the field being typed in, so that typing makes one undo step. */
  onChange: (values: JsonObject, gesture?: string) => void;
  /** The path of these fields within the config, such as "conditions[1].". */
  prefix?: string;
  /** The list field whose items are the node's pins. */
  pinsFrom?: string;
}

/** The form of a list of field specs. */
export function Form({ fields, values, onChange, prefix = "", pinsFrom }: Props) {
  const shown = fields.filter((field) => isShown(field, fields, values));
  const advanced = shown.filter((field) => field.advanced);
  const render = (field: Field) => (
    <FormField
      key={field.name}
      field={field}
      path={prefix + field.name}
      makesPins={field.name === pinsFrom}
      value={own(values, field.name)}
      // Typing passes through values that were never meant, so only a choice drops what it hides.
      onChange={(value, gesture) =>
        onChange(
          gesture ? patched(values, { [field.name]: value }) : withValue(fields, values, field.name, value),
          gesture,
        )
      }
    />
  );
  const inUse = advanced.filter((field) => own(values, field.name) !== undefined).length;
  return (
    <div className="space-y-3.5">
      {shown.filter((field) => !field.advanced).map(render)}
      {advanced.length > 0 && (
        <details className="group/advanced">
          <summary className="flex w-fit list-none items-center gap-1 rounded font-medium text-muted text-xs hover:text-ink">
            <ChevronRight className="size-3.5 group-open/advanced:rotate-90" />
            Advanced{inUse > 0 && ` (${inUse} set)`}
          </summary>
          <div className="mt-3 space-y-3.5">{advanced.map(render)}</div>
        </details>
      )}
    </div>
  );
}
