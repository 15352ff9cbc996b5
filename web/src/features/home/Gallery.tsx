import { useQuery } from "@tanstack/react-query";
import { ArrowRight, LayoutGrid, Zap } from "lucide-react";
import { useLocation } from "wouter";
import { api } from "@/api";
import { queries } from "@/api/queries";
import type { Document } from "@/api/types";
import { Button } from "@/ui/Button";
import { NodeIcon } from "@/ui/NodeIcon";
import { Badge } from "@/ui/Status";
import { Awaiting, Empty } from "@/ui/states";

export function Gallery() {
  const [, navigate] = useLocation();
  const examples = useQuery(queries.examples);
  const { data: specs } = useQuery(queries.specs);
  if (!examples.data) return <Awaiting queries={[examples]} />;
  if (!examples.data.length)
    return (
      <Empty icon={LayoutGrid} title="This build has no examples">
        Start with New pipeline.
      </Empty>
    );

  const open = async (document: Document) =>
    navigate(`/pipelines/${(await api.createPipeline({ ...document, id: "" })).id}`);
  const typesOf = ({ nodes }: Document) =>
    [...new Set(nodes.map((node) => node.type))].filter((type) => !specs?.get(type)?.shape).slice(0, 7);
  return (
    <ul className="grid grid-cols-[repeat(auto-fill,minmax(18rem,1fr))] gap-4">
      {examples.data
        .toSorted((a, b) => Number(b.offline) - Number(a.offline))
        .map(({ document, offline }) => (
          <li key={document.id} className="card flex flex-col p-4">
            <div className="flex gap-1.5">
              {typesOf(document).map((type) => (
                <NodeIcon key={type} spec={specs?.get(type)} />
              ))}
            </div>
            <p className="mt-3.5 font-semibold">{document.name}</p>
            <p className="mt-1 mb-4 line-clamp-3 text-muted">{document.description}</p>
            <div className="mt-auto flex items-center">
              {offline && (
                <Badge tone="good">
                  <Zap /> Runs at once
                </Badge>
              )}
              <Button
                small
                icon={ArrowRight}
                aria-label={`Open ${document.name}`}
                className="ml-auto"
                onClick={() => open(document)}
              >
                Open
              </Button>
            </div>
          </li>
        ))}
    </ul>
  );
}
