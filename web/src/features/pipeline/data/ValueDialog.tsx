import { useQuery } from "@tanstack/react-query";
import { Braces, Copy, Download } from "lucide-react";
import { useEffect, useState } from "react";
import { api } from "@/api";
import { printJson } from "@/api/json";
import { Button, buttonClass } from "@/ui/Button";
import { copyText } from "@/ui/browser";
import { Dialog } from "@/ui/Dialog";
import { bytes } from "@/ui/format";
import { Awaiting } from "@/ui/states";
import { type FileHandle, isFile } from "./rows";

const SHOWN_LENGTH = 200_000;
const PREVIEW_BYTES = 20_000_000;
/** Only images that cannot hold a script. SVG and HTML are shown as their text. */
const IMAGE = /^image\/(png|jpeg|gif|webp|avif|bmp)\b/;
const TEXT = /^text\/|json|xml|yaml|javascript/;

function Text({ text }: { text: string }) {
  return (
    <pre
      tabIndex={0}
      className="max-h-[45vh] overflow-auto whitespace-pre-wrap break-all rounded-md bg-canvas p-3 text-xs"
    >
      {text.slice(0, SHOWN_LENGTH)}
      {text.length > SHOWN_LENGTH && "\n… Copy or download it to see the rest."}
    </pre>
  );
}

function Picture({ blob, name }: { blob: Blob; name: string }) {
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    const created = URL.createObjectURL(blob);
    setUrl(created);
    return () => URL.revokeObjectURL(created);
  }, [blob]);
  return <img src={url} alt={name} className="mx-auto max-h-[45vh]" />;
}

function FilePreview({ file, url }: { file: FileHandle; url: string }) {
  const type = String(file.type);
  const showable = (IMAGE.test(type) || TEXT.test(type)) && Number(file.size) <= PREVIEW_BYTES;
  const content = useQuery({
    queryKey: ["file", url],
    enabled: showable,
    gcTime: 0,
    async queryFn() {
      const response = await fetch(url);
      if (!response.ok) throw new Error("The file is no longer stored with this run.");
      return IMAGE.test(type) ? new Blob([await response.blob()], { type: type.match(IMAGE)?.[0] }) : response.text();
    },
  });
  if (!showable) return <p className="text-muted">This file has no preview. Download it to open it.</p>;
  if (content.data === undefined) return <Awaiting queries={[content]} />;
  return typeof content.data === "string" ? (
    <Text text={content.data} />
  ) : (
    <Picture blob={content.data} name={String(file.name)} />
  );
}

interface Props {
  value: unknown;
  title: string;
  /** Whether the title is an expression that reads the value. */
  isExpression: boolean;
  run?: string;
  onClose: () => void;
}

/** One value in full, or one file. */
export function ValueDialog({ value, title, isExpression, run, onClose }: Props) {
  const file = isFile(value) && run ? { handle: value, url: api.fileUrl(run, value.$file) } : undefined;
  const text = typeof value === "string" ? value : printJson(value, 2);
  const about = file && `${file.handle.name} · ${file.handle.type} · ${bytes(Number(file.handle.size))}`;
  return (
    <Dialog wide title={title || "Value"} description={about} onClose={onClose}>
      {file ? <FilePreview file={file.handle} url={file.url} /> : <Text text={text} />}
      <div className="mt-4 flex justify-end gap-2">
        {isExpression && (
          <Button icon={Braces} onClick={() => copyText(`{{ ${title} }}`).then(onClose)}>
            Copy template
          </Button>
        )}
        {file ? (
          <a href={file.url} download className={`${buttonClass("primary")} px-3`}>
            <Download /> Download
          </a>
        ) : (
          <Button icon={Copy} onClick={() => copyText(text).then(onClose)}>
            Copy value
          </Button>
        )}
      </div>
    </Dialog>
  );
}
