import type { ReactNode } from "react";

interface PageProps {
  title: string;
  description?: string;
  actions?: ReactNode;
  children: ReactNode;
}

export const Title = ({ children }: { children: string }) => <title>{`${children} · Emerald`}</title>;

export function Page({ title, description, actions, children }: PageProps) {
  return (
    <div className="flex-1 overflow-y-auto">
      <Title>{title}</Title>
      <div className="mx-auto max-w-7xl space-y-5 px-8 py-7">
        <header className="flex items-center gap-2">
          <div className="mr-auto">
            <h1 className="font-semibold text-xl tracking-tight">{title}</h1>
            {description && <p className="mt-0.5 text-muted">{description}</p>}
          </div>
          {actions}
        </header>
        {children}
      </div>
    </div>
  );
}

export function Section({
  title,
  description,
  actions,
  children,
}: Omit<PageProps, "description"> & { description?: ReactNode }) {
  return (
    <section aria-label={title} className="space-y-3">
      <div className="flex items-end gap-4">
        <div className="mr-auto min-w-0">
          <h2 className="font-semibold text-[15px]">{title}</h2>
          {description && <p className="break-words text-muted">{description}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

export const Logo = ({ className = "size-6" }: { className?: string }) => (
  <img src="favicon.svg" alt="" className={className} />
);
