import type { ReactNode } from "react";
import { Link } from "wouter";
import { Title } from "@/ui/Page";

interface Props {
  pipeline: string;
  name: string;
  tab: "Editor" | "Runs" | "History";
  status?: ReactNode;
  children?: ReactNode;
}

/** The bar above every screen of one pipeline. */
export function TopBar({ pipeline, name, tab, status, children }: Props) {
  const tabs = {
    Editor: `/pipelines/${pipeline}`,
    Runs: `/runs?pipeline=${encodeURIComponent(pipeline)}`,
    History: `/pipelines/${pipeline}/history`,
  };
  return (
    <header className="grid h-12 shrink-0 grid-cols-[minmax(0,1fr)_auto_1fr] items-center gap-4 border-b bg-surface px-3">
      <Title>{name || pipeline}</Title>
      <div className="flex items-center gap-2.5">
        <h1 className="truncate pl-1 font-semibold text-[15px] tracking-tight">{name || pipeline}</h1>
        {status}
      </div>
      <nav aria-label="Pipeline" className="flex rounded-lg bg-hover p-0.5">
        {Object.entries(tabs).map(([label, href]) => (
          <Link
            key={label}
            href={href}
            aria-current={label === tab ? "page" : undefined}
            className="rounded-md px-3 py-1 font-medium text-muted hover:text-ink aria-[current]:bg-surface aria-[current]:text-ink aria-[current]:shadow-card"
          >
            {label}
          </Link>
        ))}
      </nav>
      <div className="flex items-center justify-end gap-2">{children}</div>
    </header>
  );
}
