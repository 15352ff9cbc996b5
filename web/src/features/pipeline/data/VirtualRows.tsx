import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useRef } from "react";

const ROW_HEIGHT = 24;
/** Browsers cannot make an element much taller than this many rows. */
const MAX_ROWS = 700_000;

interface Props {
  label: string;
  count: number;
  row: (index: number) => ReactNode;
  header?: ReactNode;
}

/** A scrolling list that draws only the rows in view. */
export function VirtualRows({ label, count, row, header }: Props) {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer({
    count: Math.min(count, MAX_ROWS),
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 12,
  });
  const items = virtualizer.getVirtualItems();
  return (
    <section
      ref={scroller}
      aria-label={label}
      tabIndex={0}
      className="min-h-0 flex-1 overflow-auto font-mono text-xs leading-6"
    >
      {header}
      <div style={{ height: virtualizer.getTotalSize(), paddingTop: items[0]?.start }}>
        {items.map(({ index }) => (
          <div key={index} style={{ height: ROW_HEIGHT }}>
            {row(index)}
          </div>
        ))}
      </div>
      {count > MAX_ROWS && <p className="p-3 font-sans text-muted">There is more. Search it, or download it whole.</p>}
      {count === 0 && <p className="p-3 font-sans text-muted">Nothing here.</p>}
    </section>
  );
}
