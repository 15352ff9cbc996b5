import clsx from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, type MouseEvent, useState } from "react";
import { attempt } from "./toast";

const VARIANTS = {
  primary: "bg-accent-fill text-on-accent shadow-card hover:brightness-110",
  plain: "border border-line-strong bg-surface shadow-card hover:bg-hover",
  quiet: "text-muted hover:bg-hover hover:text-ink aria-pressed:bg-accent-bright/12 aria-pressed:text-accent",
  danger: "border border-danger/40 bg-surface text-danger hover:bg-danger/8",
};

export const buttonClass = (variant: keyof typeof VARIANTS = "plain", small = false) =>
  clsx(
    "inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-md font-medium outline-offset-1 disabled:pointer-events-none disabled:opacity-45",
    small ? "h-6.5 text-xs [&_.lucide]:size-3.5" : "h-8",
    VARIANTS[variant],
  );

export interface ButtonProps extends Omit<ComponentProps<"button">, "onClick"> {
  variant?: keyof typeof VARIANTS;
  icon?: LucideIcon;
  small?: boolean;
  busy?: boolean;
  /** While a returned promise is pending the button is busy; if it fails the user is told. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
}

export function Button({ variant, icon: Icon, small, busy, onClick, className, children, ...rest }: ButtonProps) {
  const [pending, setPending] = useState(false);
  const waiting = busy || pending;
  const click = (event: MouseEvent<HTMLButtonElement>) => {
    if (waiting) return event.preventDefault();
    const result = onClick?.(event);
    if (!(result instanceof Promise)) return;
    setPending(true);
    void attempt(() => result).then(() => setPending(false));
  };
  const width = children ? (small ? "px-2" : "px-3") : small ? "w-6.5" : "w-8";
  return (
    <button
      type="button"
      {...rest}
      aria-busy={waiting}
      onClick={click}
      className={clsx(buttonClass(variant, small), width, className)}
    >
      {waiting ? <LoaderCircle className="animate-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string; icon: LucideIcon }) {
  return <Button variant="quiet" aria-label={label} title={label} {...rest} />;
}
