import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";
import type { Step } from "@/api/types";
import { shownPass } from "@/graph/steps";
import { IconButton } from "@/ui/Button";
import { isAgent, useBoard, useBoardState } from "../canvas/board";

/** Chooses which pass of a loop the canvas, the timeline and the inspector show. */
export function PassPicker({ loop }: { loop: Step }) {
  const board = useBoard();
  const pass = useBoardState((state) => shownPass(loop, state.passes));
  const [typed, setTyped] = useState<string>();
  const total = loop.passes?.total ?? 0;
  const callsTools = useBoardState((state) => isAgent(state, loop.node));
  if (!total || callsTools) return null;
  const show = (next: number) => board.showPass(loop.node, next);
  return (
    <div className="flex shrink-0 items-center gap-1 text-muted text-xs">
      <IconButton small icon={ChevronLeft} label="Previous pass" disabled={pass === 0} onClick={() => show(pass - 1)} />
      Pass
      <input
        aria-label="Pass"
        inputMode="numeric"
        value={typed ?? pass + 1}
        onBlur={() => setTyped(undefined)}
        onChange={({ target: { value } }) => {
          setTyped(value);
          if (/^[1-9]\d*$/.test(value)) show(Number(value) - 1);
        }}
        className="control min-h-6 w-14 px-1 text-center text-ink tabular-nums"
      />
      of {total.toLocaleString("en")}
      <IconButton
        small
        icon={ChevronRight}
        label="Next pass"
        disabled={pass >= total - 1}
        onClick={() => show(pass + 1)}
      />
    </div>
  );
}
