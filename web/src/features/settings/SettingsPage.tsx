import { Link, Redirect } from "wouter";
import { Page } from "@/ui/Page";
import { Plugins } from "./Plugins";
import { Providers } from "./Providers";
import { Secrets } from "./Secrets";
import { Tokens } from "./Tokens";

const TABS = [
  { id: "security", label: "Security", sections: [Secrets, Tokens] },
  { id: "ai", label: "AI", sections: [Providers] },
  { id: "plugins", label: "Plugins", sections: [Plugins] },
];

export default function SettingsPage({ tab }: { tab?: string }) {
  const current = TABS.find(({ id }) => id === tab);
  if (!current) return <Redirect to="/settings/security" replace />;
  return (
    <Page title="Settings">
      <nav aria-label="Settings" className="flex gap-5 border-b">
        {TABS.map(({ id, label }) => (
          <Link
            key={id}
            href={`/settings/${id}`}
            aria-current={id === tab ? "page" : undefined}
            className="-mb-px border-transparent border-b-2 pb-2 font-medium text-muted hover:text-ink aria-[current]:border-accent-bright aria-[current]:text-ink"
          >
            {label}
          </Link>
        ))}
      </nav>
      <div className="space-y-8">
        {current.sections.map((Content, index) => (
          <Content key={String(index)} />
        ))}
      </div>
    </Page>
  );
}
