import { useBoardState } from "../canvas/board";

const serials = new WeakMap<object, number>();
let next = 0;

function serialOf(value: object) {
  if (!serials.has(value)) serials.set(value, next++);
  return serials.get(value);
}

/** A short text that changes whenever the data around a node may have: the run, its steps, pins or edges. */
export const useDataKey = () =>
  useBoardState(({ run, steps, doc }) =>
    [
      run?.id,
      serialOf(steps),
      serialOf(doc.edges),
      ...doc.nodes.flatMap(({ pinned }) => (pinned ? serialOf(pinned) : [])),
    ].join(),
  );
