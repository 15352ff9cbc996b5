import { useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import {
  Activity,
  Inbox,
  Keyboard,
  LayoutGrid,
  LogOut,
  Monitor,
  Moon,
  Search,
  Settings,
  Sun,
  UserRound,
  Workflow,
} from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useMemo, useState } from "react";
import { Link, useLocation } from "wouter";
import { api } from "@/api";
import { serverUrl } from "@/api/client";
import { useLive } from "@/api/live";
import { queries } from "@/api/queries";
import { type Command, handleKey, useCommands } from "@/ui/commands";
import { Keys, Menu } from "@/ui/Menu";
import { Logo } from "@/ui/Page";
import { type Theme, usePreferences } from "@/ui/preferences";
import { CommandPalette } from "./CommandPalette";

const ShortcutSheet = lazy(() => import("./ShortcutSheet"));

const PLACES = [
  { label: "Pipelines", href: "/", icon: Workflow, matches: /^\/($|pipelines)/ },
  { label: "Runs", href: "/runs", icon: Activity, matches: /^\/runs/ },
  { label: "Approvals", href: "/approvals", icon: Inbox, matches: /^\/approvals/ },
  { label: "Examples", href: "/examples", icon: LayoutGrid, matches: /^\/examples/ },
  { label: "Settings", href: "/settings", icon: Settings, matches: /^\/settings/ },
];

type Overlay = "palette" | "shortcuts" | undefined;

function appCommands(navigate: (to: string) => void, show: (overlay: Overlay) => void) {
  const theme = (value: Theme) => ({ group: "Appearance", run: () => usePreferences.setState({ theme: value }) });
  const places = PLACES.map(({ label, href, icon }) => [
    href,
    { label: `Go to ${label}`, group: "Go to", icon, run: () => navigate(href) },
  ]);
  const commands = {
    palette: {
      label: "Command palette",
      group: "General",
      keys: ["mod+k"],
      whileTyping: true,
      keysOnly: true,
      run: () => show("palette"),
    },
    shortcuts: {
      label: "Keyboard shortcuts",
      group: "General",
      icon: Keyboard,
      keys: ["?"],
      run: () => show("shortcuts"),
    },
    light: { label: "Light theme", icon: Sun, ...theme("light") },
    dark: { label: "Dark theme", icon: Moon, ...theme("dark") },
    system: { label: "System theme", icon: Monitor, ...theme("system") },
    signOut: {
      label: "Sign out",
      group: "Account",
      icon: LogOut,
      run: () => api.signOut().then(() => location.assign(serverUrl("."))),
    },
  } satisfies Record<string, Command>;
  return { ...(Object.fromEntries(places) as object), ...commands };
}

function ApprovalCount({ compact }: { compact: boolean }) {
  const count = useQuery({ ...queries.approvals, refetchInterval: 30_000 }).data?.length;
  useLive("approvals", { pipeline: "", pauseMs: 1000 });
  if (!count) return null;
  return (
    <span
      className={clsx(
        "min-w-4 rounded-full bg-accent-fill px-1 text-center font-semibold text-[10px] text-on-accent leading-4",
        compact ? "absolute -top-0.5 -right-0.5" : "ml-auto",
      )}
    >
      {count}
    </span>
  );
}

const ITEM =
  "relative flex h-8 w-full items-center gap-2.5 rounded-md px-2 font-medium text-muted hover:bg-hover hover:text-ink";

export function Shell({ user, version, children }: { user: string; version: string; children: ReactNode }) {
  const [path, navigate] = useLocation();
  const [overlay, show] = useState<Overlay>();
  const commands = useMemo(() => appCommands(navigate, show), [navigate]);
  useCommands(commands);
  useEffect(() => {
    addEventListener("keydown", handleKey);
    return () => removeEventListener("keydown", handleKey);
  }, []);

  // Screens with a canvas need the width.
  const compact = /^\/(pipelines|runs)\/./.test(path);
  const text = compact ? "sr-only" : "truncate";
  return (
    <div className="flex h-dvh overflow-hidden">
      <nav
        aria-label="Main"
        className={clsx("flex shrink-0 flex-col gap-0.5 border-r bg-surface px-2 pb-2", compact ? "w-12.25" : "w-52")}
      >
        <div className="flex h-12 items-center gap-2 px-1" title={`Emerald ${version}`}>
          <Logo />
          <span className={clsx(text, "font-semibold text-[15px] tracking-tight")}>Emerald</span>
        </div>
        <button type="button" title="Search" className={clsx(ITEM, "mb-2")} onClick={commands.palette.run}>
          <Search />
          <span className={text}>Search</span>
          {!compact && <Keys keys="mod+k" />}
        </button>
        {PLACES.map(({ label, href, icon: Icon, matches }) => (
          <Link
            key={href}
            href={href}
            title={label}
            aria-current={matches.test(path) ? "page" : undefined}
            className={clsx(ITEM, "aria-[current]:bg-accent-bright/12 aria-[current]:text-accent")}
          >
            <Icon />
            <span className={text}>{label}</span>
            {href === "/approvals" && <ApprovalCount compact={compact} />}
          </Link>
        ))}
        <Menu
          label={`Account: ${user}`}
          commands={[commands.shortcuts, commands.light, commands.dark, commands.system, commands.signOut]}
          trigger={
            <button type="button" className={clsx(ITEM, "mt-auto")}>
              <UserRound />
              <span className={text}>{user}</span>
            </button>
          }
        />
      </nav>
      <main className="flex min-w-0 flex-1 flex-col">{children}</main>
      {overlay === "palette" && (
        <CommandPalette onClose={() => show((open) => (open === "palette" ? undefined : open))} />
      )}
      <Suspense>{overlay === "shortcuts" && <ShortcutSheet onClose={() => show(undefined)} />}</Suspense>
    </div>
  );
}
