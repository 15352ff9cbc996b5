import { Page } from "@/ui/Page";
import { Gallery } from "./Gallery";

export default function ExamplesPage() {
  return (
    <Page title="Examples" description="Opening an example makes a copy that is yours to change.">
      <Gallery />
    </Page>
  );
}
