import type { UseQueryResult } from "@tanstack/react-query";
import clsx from "clsx";
import { CircleAlert, Info, LoaderCircle, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { statusOf } from "@/api/errors";
import { Button } from "./Button";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
  compact?: boolean;
}

/** What stands where there is nothing to show: why, and what to do next. */
export function Empty({ icon: Icon, title, children, action, compact }: EmptyProps) {
  return (
    <div className={clsx("m-auto flex max-w-sm flex-col items-center px-6 text-center", compact ? "py-4" : "py-14")}>
      <div className="mb-3 grid size-10 place-items-center rounded-xl bg-hover text-muted">
        <Icon className="size-5" />
      </div>
      <p className="font-semibold">{title}</p>
      <p className="mt-1 text-muted">{children}</p>
      {action && <div className="mt-4 flex gap-2">{action}</div>}
    </div>
  );
}

export function Loading() {
  return (
    <p role="status" className="m-auto flex items-center justify-center gap-2 p-10 text-muted">
      <LoaderCircle className="animate-spin" /> Loading…
    </p>
  );
}

export function NotFound({ children }: { children: ReactNode }) {
  return (
    <Empty
      icon={SearchX}
      title="Not found"
      action={
        <Link href="/" className="link">
          Go to your pipelines
        </Link>
      }
    >
      {children}
    </Empty>
  );
}

type Pending = Pick<UseQueryResult, "error"> & { refetch: () => Promise<unknown> };

/** Stands in for data that is still loading, or failed to. */
export function Awaiting({ queries }: { queries: Pending[] }) {
  const failed = queries.find((query) => query.error);
  if (!failed?.error) return <Loading />;
  if (statusOf(failed.error) === 404) return <NotFound>{failed.error.message}</NotFound>;
  const retry = () => Promise.all(queries.map((query) => query.refetch()));
  return (
    <Empty icon={CircleAlert} title="This could not be loaded" action={<Button onClick={retry}>Try again</Button>}>
      {failed.error.message}
    </Empty>
  );
}

const TONES = {
  info: ["border-info/25 bg-info/6 [&>svg]:text-info", Info],
  warn: ["border-warn/30 bg-warn/6 [&>svg]:text-warn", TriangleAlert],
  danger: ["border-danger/30 bg-danger/6 [&>svg]:text-danger", CircleAlert],
} as const;

export function Notice({
  tone,
  children,
  className,
}: {
  tone: keyof typeof TONES;
  children: ReactNode;
  className?: string;
}) {
  const [colours, Icon] = TONES[tone];
  return (
    <div
      role={tone === "danger" ? "alert" : "status"}
      className={clsx("flex gap-2 rounded-md border px-2.5 py-2", colours, className)}
    >
      <Icon className="mt-0.5" />
      <div className="min-w-0 flex-1 whitespace-pre-wrap break-words">{children}</div>
    </div>
  );
}
