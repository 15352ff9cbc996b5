import { useQuery } from "@tanstack/react-query";
import { FileUp, Plus, SearchX } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { useLocation } from "wouter";
import { api } from "@/api";
import { useLive } from "@/api/live";
import { queries } from "@/api/queries";
import type { Document, Problem } from "@/api/types";
import { emptyDocument } from "@/graph/document";
import { useCommands } from "@/ui/commands";
import { FormDialog } from "@/ui/Dialog";
import { SearchField, TextField } from "@/ui/inputs";
import { CommandButton } from "@/ui/Menu";
import { Page, Section } from "@/ui/Page";
import { search } from "@/ui/search";
import { Awaiting, Empty, Notice } from "@/ui/states";
import { attempt } from "@/ui/toast";
import { Charts } from "./Charts";
import { Gallery } from "./Gallery";
import { PipelineTable } from "./PipelineTable";

export default function HomePage() {
  const [, navigate] = useLocation();
  const pipelines = useQuery(queries.pipelines);
  useLive("pipelines", { pipeline: "", pauseMs: 1000 });
  const [query, setQuery] = useState("");
  const [naming, setNaming] = useState(false);
  const [noted, setNoted] = useState<{ document: Document; problems: Problem[] }>();
  const file = useRef<HTMLInputElement>(null);
  const commands = useMemo(
    () => ({
      create: { label: "New pipeline", group: "Pipelines", icon: Plus, keys: ["n"], run: () => setNaming(true) },
      open: { label: "Import a pipeline file", group: "Pipelines", icon: FileUp, run: () => file.current?.click() },
    }),
    [],
  );
  useCommands(commands);

  const create = async (document: Document) => navigate(`/pipelines/${(await api.createPipeline(document)).id}`);
  const importFile = async (chosen: File) => {
    const { document: parsed, problems = [] } = await api.parse(await chosen.text());
    const taken = pipelines.data?.some(({ id }) => id === parsed.id);
    const document = { ...parsed, id: taken ? "" : parsed.id, name: parsed.name || chosen.name.replace(/\.\w+$/, "") };
    if (problems.length) setNoted({ document, problems });
    else await create(document);
  };

  const found = search(pipelines.data ?? [], query, (each) => [each.name, `${each.id} ${each.description ?? ""}`]);
  const actions = (
    <>
      <CommandButton command={commands.open}>Import</CommandButton>
      <CommandButton command={commands.create} variant="primary">
        New pipeline
      </CommandButton>
    </>
  );
  return (
    <Page title="Pipelines" actions={actions}>
      {!pipelines.data ? (
        <Awaiting queries={[pipelines]} />
      ) : pipelines.data.length ? (
        <>
          <Charts />
          <SearchField label="Search pipelines" value={query} onChange={setQuery} className="max-w-xs" />
          <div className="card overflow-hidden">
            {found.length ? (
              <PipelineTable pipelines={found} />
            ) : (
              <Empty icon={SearchX} title="No pipeline matches">
                Try another word.
              </Empty>
            )}
          </div>
        </>
      ) : (
        <Section
          title="Start with an example"
          description="There are no pipelines yet. Open one of these and press Run, or draw your own with New pipeline."
        >
          <Gallery />
        </Section>
      )}
      <input
        ref={file}
        type="file"
        hidden
        accept=".yaml,.yml,.json"
        onChange={({ target }) => {
          const chosen = target.files?.[0];
          target.value = "";
          if (chosen) void attempt(() => importFile(chosen));
        }}
      />
      {noted && (
        <FormDialog
          wide
          title={`Import ${noted.document.name}`}
          description="Read these notes on the file before you publish it."
          action="Import"
          onClose={() => setNoted(undefined)}
          onSubmit={() => create(noted.document)}
        >
          {noted.problems.map(({ node, field, message }) => (
            <Notice key={`${node} ${field} ${message}`} tone="warn">
              {[node, field, message].filter(Boolean).join(": ")}
            </Notice>
          ))}
        </FormDialog>
      )}
      {naming && (
        <FormDialog
          title="New pipeline"
          action="Create"
          onClose={() => setNaming(false)}
          onSubmit={(value) => create(emptyDocument(value("name").trim()))}
        >
          <TextField label="Name" name="name" placeholder="Order intake" required pattern=".*\S.*" autoComplete="off" />
        </FormDialog>
      )}
    </Page>
  );
}
