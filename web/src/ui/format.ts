export const plural = (count: number, noun: string) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function duration(ms: number) {
  if (ms < 1) return "<1 ms";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const hours = Math.floor(seconds / 3600);
  return hours < 48
    ? `${hours} h ${Math.floor((seconds % 3600) / 60)} min`
    : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export const elapsed = (from: string, to: string | undefined) =>
  to ? duration(Date.parse(to) - Date.parse(from)) : "";

export function bytes(size: number) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return power ? `${(size / 1000 ** power).toFixed(1)} ${["kB", "MB", "GB"][power - 1]}` : `${size} B`;
}

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

export function fromNow(time: string, now: number) {
  const ms = Date.parse(time) - now;
  const unit = UNITS.find(([, size]) => Math.abs(ms) >= size);
  if (unit) return relative.format(Math.round(ms / unit[1]), unit[0]);
  return ms > 1000 ? "in under a minute" : "just now";
}

export const dateTime = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const clockTime = (time: string) => new Date(time).toLocaleTimeString();
