import { Select } from "@/ui/inputs";
import type { ControlProps } from "./FormField";
import { useLookup } from "./feedback";

export function SelectControl({ field, value, onChange }: ControlProps) {
  const lookup = useLookup(field.name, field.lookup === "options");
  const current = String(value ?? field.default ?? "");
  const options = [...(lookup.data ?? field.options ?? [])];
  const lacks = (wanted: string) => !options.some((option) => option.value === wanted);
  if (current && lacks(current)) options.push({ value: current, label: current });
  if (lacks("") && (!current || (!field.required && field.default === undefined)))
    options.unshift({ value: "", label: field.required ? "Choose…" : field.placeholder || "Default" });
  return (
    <Select label={field.label} value={current} options={options} onChange={(next) => onChange(next || undefined)} />
  );
}
