import clsx from "clsx";
import { ChevronDown, Copy, Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import { IconButton } from "./Button";
import { copyText } from "./browser";

interface TextFieldProps extends ComponentProps<"input"> {
  label: string;
  hint?: ReactNode;
}

export function TextField({ label, hint, className, ...rest }: TextFieldProps) {
  const id = useId();
  return (
    <div className="space-y-1">
      <label htmlFor={id} className="block font-medium text-xs">
        {label}
      </label>
      <input
        id={id}
        aria-describedby={hint ? `${id}-hint` : undefined}
        className={clsx("control", className)}
        {...rest}
      />
      {hint && (
        <p id={`${id}-hint`} className="text-muted text-xs">
          {hint}
        </p>
      )}
    </div>
  );
}

interface SearchProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  small?: boolean;
  className?: string;
}

export function SearchField({ label, value, onChange, small, className }: SearchProps) {
  return (
    <label className={clsx("control flex items-center gap-1.5 px-2", small && "min-h-6.5 text-xs", className)}>
      <Search className="size-3.5 text-muted" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        className="w-full min-w-0 outline-none"
      />
    </label>
  );
}

interface SelectProps {
  label: string;
  value: string;
  options: readonly { value: string; label: string }[];
  onChange: (value: string) => void;
  small?: boolean;
  className?: string;
}

export function Select({ label, value, options, onChange, small, className }: SelectProps) {
  return (
    <div className={clsx("relative min-w-0", className)}>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        className={clsx("control block appearance-none truncate pr-7", small && "min-h-6.5 pl-2 text-xs")}
      >
        {options.map((option) => (
          <option key={option.value} value={option.value}>
            {option.label}
          </option>
        ))}
      </select>
      <ChevronDown className="pointer-events-none absolute inset-y-0 right-2 my-auto size-3.5 text-muted" />
    </div>
  );
}

export function Switch({
  label,
  checked,
  onChange,
}: {
  label: string;
  checked: boolean;
  onChange: (on: boolean) => void;
}) {
  return (
    <button
      type="button"
      role="switch"
      aria-label={label}
      aria-checked={checked}
      onClick={() => onChange(!checked)}
      className={clsx(
        "flex h-4.5 w-8 shrink-0 items-center rounded-full px-0.5 outline-offset-1",
        checked ? "bg-accent-fill" : "bg-wire",
      )}
    >
      <span className={clsx("size-3.5 rounded-full bg-surface transition-transform", checked && "translate-x-3.5")} />
    </button>
  );
}

interface SegmentsProps<T> {
  label: string;
  value: T;
  options: readonly T[];
  onChange: (value: T) => void;
}

/** A choice among a few views. */
export function Segments<T extends string>({ label, value, options, onChange }: SegmentsProps<T>) {
  return (
    <fieldset aria-label={label} className="flex shrink-0 rounded-md bg-hover p-0.5">
      {options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
          className="h-5.5 rounded px-2 font-medium text-muted text-xs hover:text-ink aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:shadow-card"
        >
          {option}
        </button>
      ))}
    </fieldset>
  );
}

export function Copyable({ text, label }: { text: string; label: string }) {
  return (
    <div className="flex min-w-0 items-center gap-1 rounded-md bg-hover py-0.5 pr-0.5 pl-2 text-ink">
      <code className="min-w-0 flex-1 break-all text-xs">{text}</code>
      <IconButton small icon={Copy} label={`Copy ${label}`} onClick={() => copyText(text)} />
    </div>
  );
}
