import { useMutation } from "@tanstack/react-query";
import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useRef, useState } from "react";
import { Button, IconButton } from "./Button";
import { Notice } from "./states";

interface DialogProps {
  title: string;
  description?: ReactNode;
  onClose: () => void;
  /** No heading or padding, for a search list. */
  bare?: boolean;
  wide?: boolean;
  children?: ReactNode;
}

/** A modal dialog, open for as long as it is rendered. */
export function Dialog({ title, description, onClose, bare, wide, children }: DialogProps) {
  const [opener] = useState(() => document.activeElement);
  const restoreFocus = (event: Event) => {
    event.preventDefault();
    if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
  };
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="fixed inset-0 z-40 bg-scrim" />
        <Radix.Content
          {...(description ? {} : { "aria-describedby": undefined })}
          onCloseAutoFocus={restoreFocus}
          className={clsx(
            "floating fixed inset-x-4 top-[12vh] z-40 mx-auto max-h-[80vh] overflow-y-auto rounded-xl outline-none",
            wide ? "max-w-3xl" : "max-w-lg",
            !bare && "p-5",
          )}
        >
          <Radix.Title className={bare ? "sr-only" : "pr-8 font-semibold text-base"}>{title}</Radix.Title>
          {description && <Radix.Description className="mt-1 text-muted">{description}</Radix.Description>}
          <div className={clsx(!bare && "mt-4")}>{children}</div>
          {!bare && <IconButton icon={X} label="Close" onClick={onClose} className="absolute top-4 right-4" />}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface FormDialogProps extends DialogProps {
  action: string;
  danger?: boolean;
  /** The dialog closes when this succeeds, and shows the error when it fails. */
  onSubmit: (values: (name: string) => string) => unknown;
}

export function FormDialog({ action, danger, onSubmit, children, ...dialog }: FormDialogProps) {
  const form = useRef<HTMLFormElement>(null);
  const submit = useMutation({
    mutationFn: async () => {
      const data = new FormData(form.current ?? undefined);
      await onSubmit((name) => String(data.get(name) ?? ""));
    },
    onSuccess: dialog.onClose,
  });
  return (
    <Dialog {...dialog}>
      <form
        ref={form}
        className="space-y-4"
        onSubmit={(event) => {
          event.preventDefault();
          submit.mutate();
        }}
      >
        {children}
        {submit.error && <Notice tone="danger">{submit.error.message}</Notice>}
        <div className="flex justify-end gap-2 pt-1">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" variant={danger ? "danger" : "primary"} busy={submit.isPending}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
