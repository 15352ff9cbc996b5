import { useQuery } from "@tanstack/react-query";
import { Workflow } from "lucide-react";
import { useLocation } from "wouter";
import { queries } from "@/api/queries";
import { isEnabled, perform, useRegistry } from "@/ui/commands";
import { Keys } from "@/ui/Menu";
import { type Choice, Picker } from "@/ui/Picker";

export function CommandPalette({ onClose }: { onClose: () => void }) {
  const [, navigate] = useLocation();
  const commands = useRegistry().filter((command) => !command.keysOnly && isEnabled(command));
  const { data: pipelines = [] } = useQuery(queries.pipelines);
  const choices: Choice[] = [
    ...commands.map((command) => ({
      id: command.label,
      label: command.label,
      group: command.group,
      icon: command.icon && <command.icon className="text-muted" />,
      detail: <Keys keys={command.keys?.[0]} />,
      choose: () => perform(command),
    })),
    ...pipelines.map(({ id, name }) => ({
      id: `pipeline ${id}`,
      label: name || id,
      group: "Pipelines",
      icon: <Workflow className="text-muted" />,
      choose: () => navigate(`/pipelines/${id}`),
    })),
  ];
  return <Picker title="Search commands and pipelines" choices={choices} onClose={onClose} />;
}
