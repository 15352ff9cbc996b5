import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api } from "@/api";
import { Section } from "@/ui/Page";
import { usePreferences } from "@/ui/preferences";
import { Awaiting } from "@/ui/states";
import { toast } from "@/ui/toast";

/** A panel's CSS variables, and the editor's colour for each. */
const COLOURS = {
  bg: "surface",
  bg2: "canvas",
  bg3: "hover",
  border: "line-strong",
  accent: "accent-fill",
  accent2: "accent",
  text: "ink",
  text2: "muted",
};

function sendTheme(frame: HTMLIFrameElement | null) {
  if (!frame) return;
  // A colour is resolved to light or dark only once an element uses it.
  const resolve = (name: string) => {
    frame.style.color = `var(--color-${name})`;
    return getComputedStyle(frame).color;
  };
  const variables = Object.fromEntries(
    Object.entries(COLOURS).map(([variable, name]) => [`--${variable}`, resolve(name)]),
  );
  // A sandboxed frame has no origin to address.
  frame.contentWindow?.postMessage({ type: "cortex-theme", variables }, "*");
}

/** A plugin's own page. The sandbox gives it no origin, so it cannot act as the user. */
export function Panel({ plugin, id, title }: { plugin: string; id: string; title: string }) {
  const frame = useRef<HTMLIFrameElement>(null);
  const address = useQuery({
    queryKey: ["panel", plugin, id],
    queryFn: () => api.openPanel(plugin, id),
    staleTime: 6 * 3_600_000,
    gcTime: 0,
  });
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    const retheme = () => sendTheme(frame.current);
    const notify = ({ source, data }: MessageEvent) => {
      if (!source || source !== frame.current?.contentWindow || data?.type !== "cortex-notification") return;
      const { msg, type } = data.notification ?? {};
      toast(`${title}: ${String(msg).slice(0, 500)}`, type === "error" || type === "warn");
    };
    addEventListener("message", notify, { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", retheme, { signal });
    signal.addEventListener("abort", usePreferences.subscribe(retheme));
    return () => listening.abort();
  }, [title]);
  return (
    <Section title={title}>
      {address.data ? (
        <iframe
          ref={frame}
          title={title}
          src={address.data.url}
          sandbox="allow-scripts allow-forms"
          className="card h-72 w-full min-w-60"
          onLoad={() => sendTheme(frame.current)}
        />
      ) : (
        <Awaiting queries={[address]} />
      )}
    </Section>
  );
}
