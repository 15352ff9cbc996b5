import { Ellipsis } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { Fragment, type ReactNode } from "react";
import { Button, type ButtonProps, IconButton } from "./Button";
import { type Command, isEnabled, keyNames, perform } from "./commands";

export function Keys({ keys }: { keys: string | undefined }) {
  if (!keys) return null;
  return (
    <span className="ml-auto flex shrink-0 justify-end gap-0.5 pl-4">
      {keyNames(keys).map((name) => (
        <kbd
          key={name}
          className="min-w-5 rounded border bg-canvas px-1 text-center font-sans text-[11px] text-muted leading-4.5"
        >
          {name}
        </kbd>
      ))}
    </span>
  );
}

function Items({ commands }: { commands: Command[] }) {
  return commands.map((command, index) => (
    <Fragment key={command.label}>
      {index > 0 && commands[index - 1]?.group !== command.group && (
        <DropdownMenu.Separator className="-mx-1 my-1 border-t" />
      )}
      <DropdownMenu.Item className="option" disabled={!isEnabled(command)} onSelect={() => perform(command)}>
        {command.icon && <command.icon className="text-muted" />}
        {command.label}
        <Keys keys={command.keys?.[0]} />
      </DropdownMenu.Item>
    </Fragment>
  ));
}

const CONTENT =
  "floating z-50 max-h-(--radix-dropdown-menu-content-available-height) min-w-48 max-w-lg overflow-y-auto p-1 outline-none";

interface MenuProps {
  label: string;
  commands: Command[];
  trigger?: ReactNode;
}

/** Commands under a button. A line parts those of different groups. */
export function Menu({ label, commands, trigger }: MenuProps) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild aria-label={label}>
        {trigger ?? <IconButton icon={Ellipsis} label={label} />}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content align="end" sideOffset={4} collisionPadding={8} className={CONTENT}>
          <Items commands={commands} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export function MenuAt({
  x,
  y,
  commands,
  onClose,
}: {
  x: number;
  y: number;
  commands: Command[];
  onClose: () => void;
}) {
  return (
    <DropdownMenu.Root open modal={false} onOpenChange={onClose}>
      <DropdownMenu.Trigger aria-label="Actions" tabIndex={-1} className="fixed size-0" style={{ left: x, top: y }} />
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          align="start"
          side="right"
          collisionPadding={8}
          className={CONTENT}
          onCloseAutoFocus={(event) => event.preventDefault()}
        >
          <Items commands={commands} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

/** A command as a button: its icon alone, or with children as the text. */
export function CommandButton({ command, children, ...rest }: ButtonProps & { command: Command }) {
  const keys = command.keys?.[0];
  return (
    <Button
      variant={children ? "plain" : "quiet"}
      icon={command.icon}
      aria-label={children ? undefined : command.label}
      title={keys ? `${command.label} (${keyNames(keys).join(" ")})` : command.label}
      onClick={command.run}
      {...rest}
    >
      {children}
    </Button>
  );
}
