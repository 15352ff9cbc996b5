import { expect, test } from "vitest";
import { withoutUnfinished } from "./partial";
import { doc, specs } from "./testing";

const whole = doc(
  ["s:start", "loop:loop", "first", "second", "agent:agent", "tool:tool", "end"],
  ["s loop", "loop each first", "first second", "loop done agent", "agent tool tool", "agent end"],
);

test.each([
  ["end", "s loop first second agent tool"],
  ["tool", "s loop first second"],
  ["second", "s"],
])("leaving out the unfinished node %s keeps only what does not depend on it", (unfinished, kept) => {
  expect(withoutUnfinished(whole, specs, [unfinished]).nodes.map(({ id }) => id)).toEqual(kept.split(" "));
});
