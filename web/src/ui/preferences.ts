import { create } from "zustand";
import { persist } from "zustand/middleware";

export type Theme = "system" | "light" | "dark";

/** How this person likes the editor, remembered by the browser. */
export const usePreferences = create(
  persist(() => ({ theme: "system" as Theme, palette: true, minimap: true, dockHeight: 0.55 }), {
    name: "emerald:preferences",
  }),
);
