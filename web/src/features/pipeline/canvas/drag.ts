import type { Position } from "@/api/types";

export const STILL: Position = { x: 0, y: 0 };

/**
 * How far the dragged nodes have moved. This stays out of React Flow's store, where
 * every change visits every node: here a frame costs only what moves.
 */
export class Drag {
  private ids: ReadonlySet<string> = new Set();
  private offset = STILL;
  private released = false;
  private readonly listeners = new Map<string, Set<() => void>>();

  offsetOf = (id: string) => (this.ids.has(id) ? this.offset : STILL);

  subscribe(id: string, listener: () => void) {
    const listeners = this.listeners.get(id) ?? new Set();
    this.listeners.set(id, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  move(ids: ReadonlySet<string>, offset: Position) {
    this.released = false;
    if (ids === this.ids && offset.x === this.offset.x && offset.y === this.offset.y) return;
    this.ids = ids;
    this.offset = offset;
    for (const id of ids) for (const listener of this.listeners.get(id) ?? []) listener();
  }

  /** The pointer is up. The offset stays until the canvas has the new positions, or the nodes would jump back. */
  release() {
    this.released = true;
  }

  settle() {
    if (this.released) this.move(this.ids, STILL);
  }
}

interface Tracker {
  move(screen: Position): void;
  end?(completed: boolean): void;
}

/** Follows a pressed pointer once it has left the spot. The click that ends a drag is swallowed. */
export function track(start: { clientX: number; clientY: number }, { move, end }: Tracker) {
  const listening = new AbortController();
  const { signal } = listening;
  let moved = false;
  const follow = ({ clientX, clientY }: PointerEvent) => {
    moved ||= Math.hypot(clientX - start.clientX, clientY - start.clientY) > 3;
    if (moved) move({ x: clientX, y: clientY });
  };
  const finish = (event: PointerEvent) => {
    listening.abort();
    if (!moved) return;
    const swallow = (click: Event) => click.stopPropagation();
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
    end?.(event.type === "pointerup");
  };
  addEventListener("pointermove", follow, { signal });
  addEventListener("pointerup", finish, { signal });
  addEventListener("pointercancel", finish, { signal });
}
