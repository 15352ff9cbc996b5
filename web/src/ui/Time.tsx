import { useEffect, useReducer } from "react";
import { dateTime, fromNow } from "./format";

export function Time({ at }: { at: string }) {
  const [, tick] = useReducer((count: number) => count + 1, 0);
  useEffect(() => {
    const timer = setInterval(tick, 30_000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={at} title={dateTime(at)}>
      {fromNow(at, Date.now())}
    </time>
  );
}
