import { CircleAlert, CircleCheck, X } from "lucide-react";
import { create } from "zustand";

interface Toast {
  message: string;
  failed: boolean;
}

const useToasts = create<Toast[]>(() => []);

const dismiss = (gone: Toast) => useToasts.setState((all) => all.filter((each) => each !== gone), true);

export function toast(message: string, failed = false) {
  const added = { message, failed };
  useToasts.setState((all) => [...all.filter((each) => each.message !== message).slice(-2), added], true);
  setTimeout(() => dismiss(added), failed ? 9000 : 3000);
}

export const toastError = (error: unknown) => toast(error instanceof Error ? error.message : String(error), true);

/** Runs what the user asked for, and tells them if it fails. */
export async function attempt(action: () => unknown) {
  try {
    await action();
  } catch (error) {
    toastError(error);
  }
}

export function Toasts() {
  const toasts = useToasts();
  return (
    <div aria-live="polite" className="pointer-events-none fixed right-4 bottom-4 z-60 flex flex-col items-end gap-2">
      {toasts.map((each) => (
        <div key={each.message} className="floating flex max-w-md items-start gap-2 px-3 py-2.5">
          {each.failed ? (
            <CircleAlert className="mt-0.5 text-danger" />
          ) : (
            <CircleCheck className="mt-0.5 text-accent" />
          )}
          <p className="max-h-48 min-w-0 overflow-hidden whitespace-pre-wrap break-words">{each.message}</p>
          {each.failed && (
            <button
              type="button"
              aria-label="Dismiss"
              className="pointer-events-auto mt-0.5 text-muted"
              onClick={() => dismiss(each)}
            >
              <X />
            </button>
          )}
        </div>
      ))}
    </div>
  );
}
