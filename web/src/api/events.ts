import { serverUrl } from "./client";
import type { RunSummary } from "./types";

export type RunEvent =
  { type: "run"; run: RunSummary } | { type: "step"; run_id: string } | { type: "token"; run_id: string; text: string };

/** `reset` says that events may have been missed, so what is on screen must be fetched again. */
export interface Batch {
  reset?: boolean;
  events: RunEvent[];
}

type Listener = (batch: Batch) => void;

const RETRY_MS = 1000;
/** The server sends a heartbeat every second, so this much silence is a dead connection. */
const SILENCE_MS = 5000;

/**
 * One websocket, resumed after the last sequence number whenever it is cut.
 * Each failed attempt is a reset, so screens poll where upgrades are refused.
 */
function connect(pipeline: string, emit: Listener) {
  let socket: WebSocket;
  let timer: number;
  let after = "";

  const close = () => {
    clearTimeout(timer);
    socket.onclose = socket.onmessage = null;
    socket.close();
  };
  const retry = () => {
    close();
    emit({ reset: true, events: [] });
    timer = window.setTimeout(open, RETRY_MS);
  };
  const watch = () => {
    clearTimeout(timer);
    timer = window.setTimeout(retry, SILENCE_MS);
  };
  function open() {
    const url = serverUrl("api/v1/events");
    url.protocol = url.protocol.replace("http", "ws");
    if (pipeline) url.searchParams.set("pipeline", pipeline);
    if (after) url.searchParams.set("after", after);
    socket = new WebSocket(url);
    socket.onclose = retry;
    socket.onmessage = (message) => {
      watch();
      const { seq, reset, events }: Batch & { seq: string } = JSON.parse(message.data);
      // The first message closes the gap between a screen's fetch and the start of the stream.
      const missed = reset || !after;
      after = seq;
      const known = events.filter(({ type }) => ["run", "step", "token"].includes(type));
      if (missed || known.length) emit({ reset: missed, events: known });
    };
    watch();
  }
  open();
  return close;
}

const streams = new Map<string, { listeners: Set<Listener>; close: () => void }>();

/** Listens to one pipeline's run and step events, or with "" to all run events. */
export function subscribe(pipeline: string, listener: Listener) {
  const listeners = streams.get(pipeline)?.listeners ?? new Set();
  if (!streams.has(pipeline)) {
    const close = connect(pipeline, (batch) => {
      for (const each of listeners) each(batch);
    });
    streams.set(pipeline, { listeners, close });
  }
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size) return;
    streams.get(pipeline)?.close();
    streams.delete(pipeline);
  };
}
