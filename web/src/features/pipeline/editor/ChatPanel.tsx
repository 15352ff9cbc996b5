import { useQuery } from "@tanstack/react-query";
import { ArrowUp, MessageSquare, SquarePen, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useStore } from "zustand";
import { api } from "@/api";
import { subscribe } from "@/api/events";
import { isObject, printJson } from "@/api/json";
import { useLive } from "@/api/live";
import { nodeOf } from "@/graph/document";
import { isActive } from "@/graph/steps";
import { IconButton } from "@/ui/Button";
import { StatusBadge } from "@/ui/Status";
import { Empty, Notice } from "@/ui/states";
import { attempt } from "@/ui/toast";
import { type Editor, useEditor } from "./editor";
import { chatTrigger, start } from "./running";

/** A run's status, and once it has ended its answer: the result, or else what its last model said. */
async function replyOf({ doc, specs }: Editor, id: string) {
  const { status, error, result, steps } = await api.run(id);
  if (isActive({ status })) return { status };
  const model = steps.findLast(
    (step) => step.status === "completed" && specs.get(nodeOf(doc, step.node)?.type ?? "")?.kind === "llm",
  );
  const output = result == null && model ? (await api.step(id, model.id)).output : undefined;
  const answer = result ?? (isObject(output) ? output.content : undefined) ?? "";
  return { status, error, text: typeof answer === "string" ? answer : printJson(answer, 2) };
}

const useReply = (editor: Editor, run: string | undefined) =>
  useQuery({
    queryKey: ["reply", run],
    queryFn: () => replyOf(editor, run ?? ""),
    enabled: ({ state }) => Boolean(run) && (!state.data || isActive(state.data)),
  }).data;

function Exchange({ message, run, streamed }: { message: string; run: string; streamed?: string }) {
  const reply = useReply(useEditor(), run);
  const text = reply?.text ?? streamed;
  return (
    <div className="space-y-2">
      <p className="ml-auto w-fit max-w-5/6 whitespace-pre-wrap break-words rounded-xl bg-hover px-3 py-1.5">
        {message}
      </p>
      {text && <p className="whitespace-pre-wrap break-words">{text.trimEnd()}</p>}
      {reply?.error ? (
        <Notice tone="danger" className="text-xs">
          {reply.error}
        </Notice>
      ) : (
        (!text || reply?.status === "waiting") && <StatusBadge status={reply?.status ?? "running"} />
      )}
    </div>
  );
}

const newConversation = () => ({
  key: crypto.getRandomValues(new Uint32Array(3)).join("-"),
  exchanges: [] as { message: string; run: string }[],
});

/** Talks to the draft through its chat trigger. Each message is a test run. */
export function ChatPanel() {
  const editor = useEditor();
  const open = useStore(editor.store, (state) => state.chatting);
  const [conversation, setConversation] = useState(newConversation);
  const [streamed, setStreamed] = useState<Record<string, string>>({});
  const [message, setMessage] = useState("");
  const [sending, setSending] = useState(false);
  // Tokens may come before the call that starts their run has answered, so those of all test runs are kept.
  const [tests] = useState(() => new Set<string>());
  const field = useRef<HTMLTextAreaElement>(null);
  const last = conversation.exchanges.at(-1)?.run;
  const reply = useReply(editor, last);
  const answering = Boolean(last) && (!reply || isActive(reply));
  useLive("reply", { pipeline: answering ? editor.id : undefined, pauseMs: 100 });

  useEffect(() => {
    if (!open) return;
    field.current?.focus();

    return subscribe(editor.id, ({ events }) => {
      for (const event of events) {
        if (event.type === "run" && event.run.test) tests.add(event.run.id);
        if (event.type === "run" || !tests.has(event.run_id)) continue;
        const add = (text = "") => (event.type === "token" ? text + event.text : text && `${text.trimEnd()}\n\n`);
        setStreamed((all) => ({ ...all, [event.run_id]: add(all[event.run_id]) }));
      }
    });
  }, [editor, open, tests]);
  if (!open) return null;

  const ready = Boolean(message.trim()) && !sending && !answering;
  const send = async () => {
    const trigger = chatTrigger(editor)?.id;
    if (!trigger) throw new Error("Add a chat trigger first.");
    setSending(true);
    const run = await start(editor, { trigger, input: { message, conversation: conversation.key } }).finally(() =>
      setSending(false),
    );
    tests.add(run);
    setConversation((old) => ({ ...old, exchanges: [...old.exchanges, { message, run }] }));
    setMessage((typed) => (typed === message ? "" : typed));
  };
  return (
    <aside aria-label="Chat" data-own-keys className="flex w-80 shrink-0 flex-col border-l bg-surface 2xl:w-96">
      <div className="flex h-9 shrink-0 items-center border-b pr-1.5 pl-3">
        <h2 className="eyebrow mr-auto">Chat</h2>
        <IconButton
          small
          icon={SquarePen}
          label="New conversation"
          onClick={() => setConversation(newConversation())}
        />
        <IconButton small icon={X} label="Close the chat" onClick={() => editor.store.setState({ chatting: false })} />
      </div>
      {/* A reversed column stays scrolled to its end as the answer grows. */}
      <div role="log" tabIndex={0} className="flex min-h-0 flex-1 flex-col-reverse overflow-y-auto">
        {last ? (
          <div className="mb-auto space-y-4 p-3">
            {conversation.exchanges.map((exchange) => (
              <Exchange key={exchange.run} {...exchange} streamed={streamed[exchange.run]} />
            ))}
          </div>
        ) : (
          <Empty compact icon={MessageSquare} title="Try the pipeline">
            Each message runs what is on screen.
          </Empty>
        )}
      </div>
      <div className="flex items-end gap-1.5 border-t p-2">
        <textarea
          ref={field}
          aria-label="Message"
          placeholder="Write a message"
          rows={1}
          value={message}
          className="control field-sizing-content max-h-32 resize-none py-1.25"
          onChange={(event) => setMessage(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
            event.preventDefault();
            if (ready) void attempt(send);
          }}
        />
        <IconButton variant="primary" icon={ArrowUp} label="Send" disabled={!ready} onClick={send} />
      </div>
    </aside>
  );
}
