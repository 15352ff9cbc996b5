import { Command } from "cmdk";
import { Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Dialog } from "./Dialog";
import { search } from "./search";

export interface Choice {
  id: string;
  label: string;
  group: string;
  /** More words that find it. */
  keywords?: string;
  icon?: ReactNode;
  detail?: ReactNode;
  disabled?: boolean;
  choose: () => unknown;
}

interface Props {
  title: string;
  choices: Choice[];
  onClose: () => void;
  children?: ReactNode;
}

const SHOWN = 200;

/** A searchable list in a dialog. */
export function Picker({ title, choices, onClose, children }: Props) {
  const [query, setQuery] = useState("");
  const found = search(choices, query, (choice) => [choice.label, `${choice.group} ${choice.keywords ?? ""}`]).slice(
    0,
    SHOWN,
  );
  const groups = query ? [""] : [...new Set(found.map((choice) => choice.group))];
  return (
    <Dialog bare title={title} onClose={onClose}>
      <Command label={title} shouldFilter={false} vimBindings={false} loop>
        <div className="flex items-center gap-2 border-b px-3.5">
          <Search className="text-muted" />
          <Command.Input
            value={query}
            onValueChange={setQuery}
            placeholder={`${title}…`}
            className="h-11 min-w-0 flex-1 outline-none"
          />
          {children}
        </div>
        {!found.length && <p className="p-6 text-center text-muted">Nothing matches. Try another word.</p>}
        <Command.List className="max-h-[min(26rem,60vh)] scroll-py-8 overflow-y-auto p-1.5">
          {groups.map((group) => (
            <Command.Group key={group} heading={group && <span className="eyebrow block px-2 pt-2 pb-1">{group}</span>}>
              {found
                .filter((choice) => query || choice.group === group)
                .map((choice) => (
                  <Command.Item
                    key={choice.id}
                    value={choice.id}
                    disabled={choice.disabled}
                    className="option"
                    onSelect={() => {
                      onClose();
                      choice.choose();
                    }}
                  >
                    {choice.icon}
                    <span className="min-w-34 max-w-full shrink-0 truncate">{choice.label}</span>
                    <span className="flex-1 truncate text-muted text-xs">{choice.detail}</span>
                  </Command.Item>
                ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Dialog>
  );
}
