import { QueryClientProvider } from "@tanstack/react-query";
import { setNonce } from "get-nonce";
import { createRoot } from "react-dom/client";
import { queryClient } from "@/api/queries";
import { App } from "@/app/App";
import { nonce } from "@/ui/nonce";
import { usePreferences } from "@/ui/preferences";
import "@/ui/styles.css";

const applyTheme = () => document.documentElement.setAttribute("data-theme", usePreferences.getState().theme);
applyTheme();
usePreferences.subscribe(applyTheme);
setNonce(nonce);

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queryClient}>
    <App />
  </QueryClientProvider>,
);
