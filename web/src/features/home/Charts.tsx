import { keepPreviousData, useQuery } from "@tanstack/react-query";
import clsx from "clsx";
import { api } from "@/api";
import { useLive } from "@/api/live";
import type { HourStats } from "@/api/types";
import { duration } from "@/ui/format";

const HOURS = 24;
const HOUR_MS = 3_600_000;

const runsOf = (stats: HourStats) => stats.completed + stats.failed + stats.cancelled;
const count = (value: number) => value.toLocaleString("en");

interface ChartProps {
  title: string;
  headline: string;
  stats: HourStats[];
  measure: (stats: HourStats) => number;
  format: (value: number) => string;
  colour: string;
}

function Chart({ title, headline, stats, measure, format, colour }: ChartProps) {
  const byHour = new Map(stats.map((each) => [Math.floor(Date.parse(each.hour) / HOUR_MS), measure(each)]));
  const latest = Math.max(Math.floor(Date.now() / HOUR_MS), ...byHour.keys());
  const peak = Math.max(...byHour.values(), Number.MIN_VALUE);
  const hours = Array.from({ length: HOURS }, (_, index) => latest - HOURS + 1 + index);
  return (
    <figure aria-label={title} className="card p-4">
      <figcaption className="flex justify-between text-muted text-xs">
        <span className="font-medium">{title}</span>
        <span>Last 24 hours</span>
      </figcaption>
      <p className="mt-1 font-semibold text-2xl tabular-nums tracking-tight">{headline}</p>
      <div className="mt-2 flex h-12 gap-0.75" aria-hidden>
        {hours.map((hour) => {
          const value = byHour.get(hour) ?? 0;
          const time = new Date(hour * HOUR_MS).toLocaleTimeString(undefined, { timeStyle: "short" });
          return (
            <div
              key={hour}
              title={`${time}: ${value ? format(value) : "none"}`}
              className="flex flex-1 items-end rounded-xs hover:bg-hover"
            >
              <div
                className={clsx("min-h-0.75 w-full rounded-xs", value ? colour : "bg-line")}
                style={{ height: `${(100 * value) / peak}%` }}
              />
            </div>
          );
        })}
      </div>
    </figure>
  );
}

export function Charts() {
  const { data: stats } = useQuery({
    queryKey: ["stats"],
    queryFn: () => api.stats(HOURS),
    placeholderData: keepPreviousData,
  });
  useLive("stats", { pipeline: "", pauseMs: 3000 });
  const hours = stats ?? [];
  const total = (measure: (stats: HourStats) => number) => hours.reduce((sum, each) => sum + measure(each), 0);
  const runs = total(runsOf);
  const failed = (each: HourStats) => each.failed;
  const mean = runs ? duration(total((each) => each.mean_ms * runsOf(each)) / runs) : "–";
  return (
    <div className="grid grid-cols-3 gap-4">
      <Chart
        title="Runs"
        headline={stats ? count(runs) : "–"}
        stats={hours}
        measure={runsOf}
        format={count}
        colour="bg-accent-bright"
      />
      <Chart
        title="Failures"
        headline={stats ? count(total(failed)) : "–"}
        stats={hours}
        measure={failed}
        format={count}
        colour="bg-danger/80"
      />
      <Chart
        title="Mean duration"
        headline={mean}
        stats={hours}
        measure={(each) => each.mean_ms}
        format={duration}
        colour="bg-info/70"
      />
    </div>
  );
}
