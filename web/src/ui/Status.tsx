import clsx from "clsx";
import { Ban, CircleCheck, CircleDashed, CircleSlash, CircleX, Clock, LoaderCircle, RotateCw } from "lucide-react";
import type { ReactNode } from "react";

const TONES = {
  neutral: "bg-hover text-muted",
  good: "bg-accent-bright/12 text-accent",
  info: "bg-info/10 text-info",
  warn: "bg-warn/10 text-warn",
  danger: "bg-danger/10 text-danger",
  violet: "bg-violet/10 text-violet",
};

export function Badge({ tone = "neutral", children }: { tone?: keyof typeof TONES; children: ReactNode }) {
  return (
    <span
      className={clsx(
        "inline-flex h-5 shrink-0 items-center gap-1 whitespace-nowrap rounded-full px-2 font-medium text-xs [&_.lucide]:size-3",
        TONES[tone],
      )}
    >
      {children}
    </span>
  );
}

export const STATUSES = {
  queued: { label: "Queued", icon: CircleDashed, tone: "neutral", text: "text-muted" },
  running: { label: "Running", icon: LoaderCircle, tone: "info", text: "text-info" },
  waiting: { label: "Waiting", icon: Clock, tone: "warn", text: "text-warn" },
  retrying: { label: "Retrying", icon: RotateCw, tone: "warn", text: "text-warn" },
  completed: { label: "Completed", icon: CircleCheck, tone: "good", text: "text-accent" },
  failed: { label: "Failed", icon: CircleX, tone: "danger", text: "text-danger" },
  cancelled: { label: "Cancelled", icon: Ban, tone: "neutral", text: "text-muted" },
  skipped: { label: "Skipped", icon: CircleSlash, tone: "neutral", text: "text-muted" },
} as const;

export type Status = keyof typeof STATUSES;

export function StatusIcon({ status, className }: { status: Status; className?: string }) {
  const { icon: Icon, text } = STATUSES[status];
  return <Icon className={clsx(text, status === "running" && "animate-spin", className)} />;
}

export function StatusBadge({ status }: { status: Status }) {
  return (
    <Badge tone={STATUSES[status].tone}>
      <StatusIcon status={status} />
      {STATUSES[status].label}
    </Badge>
  );
}
