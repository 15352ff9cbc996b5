import clsx from "clsx";
import { Icon, type IconNode } from "lucide-react";
import { memo, useEffect } from "react";
import { create } from "zustand";

const useIcons = create<{ byName?: Map<string, IconNode> }>(() => ({}));

const plain = (name: string) => name.replace(/[^a-z0-9]/gi, "").toLowerCase();

let requested = false;

function loadIcons() {
  if (requested) return;
  requested = true;
  import("./icons").then(
    ({ icons }) =>
      useIcons.setState({
        byName: new Map(Object.entries(icons).map(([name, node]) => [plain(name), node as IconNode])),
      }),
    () => {
      requested = false;
    },
  );
}

interface Props {
  spec: { icon: string; color: string } | undefined;
  small?: boolean;
}

/** A node type's icon on a tile of its colour. */
export const NodeIcon = memo(function NodeIcon({ spec, small }: Props) {
  const shape = useIcons(({ byName }) => byName?.get(plain(spec?.icon ?? "")) ?? byName?.get("puzzle"));
  useEffect(loadIcons, []);
  const colour = spec?.color || "var(--color-muted)";
  return (
    <span
      className={clsx("grid shrink-0 place-items-center", small ? "size-6 rounded-md" : "size-8 rounded-lg")}
      style={{
        background: `color-mix(in srgb, ${colour} 16%, transparent)`,
        color: `color-mix(in srgb, ${colour} 80%, var(--color-ink))`,
      }}
    >
      {shape && (
        <Icon
          iconNode={shape.map(([tag, attributes], key) => [tag, { ...attributes, key: String(key) }])}
          className={small ? "size-3.5" : "size-4.5"}
        />
      )}
    </span>
  );
});
