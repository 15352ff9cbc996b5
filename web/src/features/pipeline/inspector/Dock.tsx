import { Maximize2, Minimize2, X } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { Node } from "@/api/types";
import { labelOf } from "@/graph/document";
import { phaseOf } from "@/graph/steps";
import { IconButton } from "@/ui/Button";
import { NodeIcon } from "@/ui/NodeIcon";
import { usePreferences } from "@/ui/preferences";
import { StatusBadge } from "@/ui/Status";
import { useBoard, useBoardState } from "../canvas/board";
import { track } from "../canvas/drag";
import { PassPicker } from "../run/PassPicker";

const TALLEST = 0.8;
const USUAL = 0.55;

const resize = (share: number) => usePreferences.setState({ dockHeight: Math.max(0.25, Math.min(TALLEST, share)) });

export function NodeTitle({ node }: { node: Node }) {
  const spec = useBoardState((state) => state.specs.get(node.type));
  return <h2 className="truncate font-semibold">{labelOf(node, spec)}</h2>;
}

interface Props {
  node: Node;
  title: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

/** The inspector's frame below the canvas. Its children are panes side by side. */
export function Dock({ node, title, actions, children }: Props) {
  const board = useBoard();
  const height = usePreferences((preferences) => preferences.dockHeight);
  const spec = useBoardState((state) => state.specs.get(node.type));
  const step = useBoardState((state) => state.steps.get(node.id));
  const loop = useBoardState(({ timeline }) =>
    step?.passes ? step : timeline.find((shown) => shown.step.id === step?.parent)?.step,
  );
  const tall = height === TALLEST;
  return (
    <section
      aria-label="Inspector"
      data-own-keys
      className="relative z-10 flex shrink-0 flex-col border-line-strong border-t bg-surface"
      style={{ height: `${height * 100}%` }}
    >
      <div
        className="absolute inset-x-0 -top-1 h-2 cursor-row-resize touch-none hover:bg-accent-bright/30"
        onPointerDown={(event) => {
          event.preventDefault();
          track(event, { move: ({ y }) => resize(1 - y / innerHeight) });
        }}
      />
      <div className="flex h-11 shrink-0 items-center gap-2 border-b pr-2 pl-3">
        <NodeIcon small spec={spec} />
        {title}
        {step && <StatusBadge status={phaseOf(step)} />}
        {loop && <PassPicker loop={loop} />}
        <div className="ml-auto flex items-center gap-1.5">
          {actions}
          <IconButton
            small
            icon={tall ? Minimize2 : Maximize2}
            label={tall ? "Shrink the inspector" : "Enlarge the inspector"}
            onClick={() => resize(tall ? USUAL : TALLEST)}
          />
          <IconButton small icon={X} label="Close the inspector" onClick={() => board.closeInspector()} />
        </div>
      </div>
      <div className="flex min-h-0 flex-1 divide-x">
        <Fragment key={node.id}>{children}</Fragment>
      </div>
    </section>
  );
}

export function Pane({
  title,
  tools,
  wide,
  children,
}: {
  title: string;
  tools?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}) {
  return (
    <section aria-label={title} className={`flex min-w-0 flex-col ${wide ? "flex-4" : "flex-3"}`}>
      <div className="flex h-9 shrink-0 items-center gap-1.5 border-b pr-2 pl-3">
        <h3 className="eyebrow mr-auto">{title}</h3>
        {tools}
      </div>
      {children}
    </section>
  );
}
