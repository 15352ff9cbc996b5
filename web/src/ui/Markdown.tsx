import type { ComponentProps } from "react";
import ReactMarkdown from "react-markdown";

const components = {
  a: ({ href, children }: ComponentProps<"a">) => (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ),
};

/** Markdown without HTML or images, so that text stays text and fetches nothing. */
export default function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown components={components} disallowedElements={["img"]}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
