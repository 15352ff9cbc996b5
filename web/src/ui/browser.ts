import { toast } from "./toast";

/** Copies text. Pages on plain HTTP have no clipboard API, only the copy command. */
export async function copyText(text: string, confirmation = "Copied") {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    if (!copied) throw new Error("The browser did not allow copying.");
  }
  toast(confirmation);
}

export function download(name: string, text: string) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
