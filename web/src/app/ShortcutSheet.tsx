import { useRegistry } from "@/ui/commands";
import { Dialog } from "@/ui/Dialog";
import { Keys } from "@/ui/Menu";

export default function ShortcutSheet({ onClose }: { onClose: () => void }) {
  const commands = useRegistry().filter((command) => command.keys);
  const groups = [...new Set(commands.map((command) => command.group))];
  return (
    <Dialog
      wide
      title="Keyboard shortcuts"
      description="These work on this screen, except while you type in a field."
      onClose={onClose}
    >
      <div className="columns-3 gap-7">
        {groups.map((group) => (
          <section key={group} className="mb-4 break-inside-avoid">
            <h3 className="eyebrow mb-1">{group}</h3>
            {commands
              .filter((command) => command.group === group)
              .map((command) => (
                <div key={command.label} className="flex min-h-6 items-center text-xs">
                  {command.label}
                  <Keys keys={command.keys?.[0]} />
                </div>
              ))}
          </section>
        ))}
      </div>
    </Dialog>
  );
}
