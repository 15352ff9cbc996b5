import type { LucideIcon } from "lucide-react";
import { useEffect } from "react";
import { create } from "zustand";
import { attempt } from "./toast";

/** One thing that the user can ask for. Keyboard, menus, buttons and the palette all call the same object. */
export interface Command {
  label: string;
  group: string;
  icon?: LucideIcon;
  /** Such as "mod+shift+z"; mod is ⌘ on a Mac and Ctrl elsewhere. The first is the one shown. */
  keys?: string[];
  /** The keys also work in a text field. */
  whileTyping?: boolean;
  /** The browser handles the keys, and reports them as an event of its own. */
  nativeKeys?: boolean;
  /** Left out of the palette, where it would make no sense. */
  keysOnly?: boolean;
  enabled?: () => boolean;
  run: () => unknown;
}

export const useRegistry = create<Command[]>(() => []);

/** Offers commands for as long as the calling screen is shown. */
export function useCommands(commands: Record<string, Command>) {
  useEffect(() => {
    const added = Object.values(commands);
    useRegistry.setState((all) => [...added, ...all], true);
    return () => useRegistry.setState((all) => all.filter((command) => !added.includes(command)), true);
  }, [commands]);
}

export const isEnabled = (command: Command) => command.enabled?.() ?? true;

export const perform = (command: Command) => attempt(command.run);

const isMac = /Mac|iPhone|iPad/.test(navigator.userAgent);

const KEY_NAMES: Record<string, string> = {
  mod: isMac ? "⌘" : "Ctrl",
  shift: isMac ? "⇧" : "Shift",
  escape: "Esc",
  delete: "Del",
  arrowleft: "←",
  arrowright: "→",
  arrowup: "↑",
  arrowdown: "↓",
};

export const keyNames = (keys: string) =>
  keys.split(/(?<=\w)\+/).map((key) => KEY_NAMES[key] ?? key.charAt(0).toUpperCase() + key.slice(1));

const within = (event: Event, selector: string) =>
  event.target instanceof Element && event.target.closest(selector) !== null;

export const isTyping = (event: Event) => within(event, "input, textarea, select, [contenteditable=true]");

export const inOverlay = (event: Event) => within(event, "[role=dialog], [role=menu]");

export function handleKey(event: KeyboardEvent) {
  if (event.defaultPrevented || event.altKey || event.isComposing || !event.key || inOverlay(event)) return;
  const key = event.key.toLowerCase();
  // Shift is part of a symbol such as "?", and of no use in naming it.
  const shift = event.shiftKey && /^[a-z]/.test(key);
  const pressed = `${event.metaKey || event.ctrlKey ? "mod+" : ""}${shift ? "shift+" : ""}${key}`;
  if (pressed === "enter" && within(event, "button, a, summary")) return;
  const typing = isTyping(event) || (within(event, "[data-own-keys]") && !pressed.startsWith("mod+"));
  const command = useRegistry
    .getState()
    .find(
      (each) => each.keys?.includes(pressed) && !each.nativeKeys && (!typing || each.whileTyping) && isEnabled(each),
    );
  if (!command) return;
  event.preventDefault();
  void perform(command);
}
