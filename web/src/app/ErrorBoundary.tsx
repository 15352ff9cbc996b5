import { CircleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "@/ui/Button";
import { Empty } from "@/ui/states";

export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty
        icon={CircleAlert}
        title="This screen could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        Your edits are kept. {this.state.error.message}
      </Empty>
    );
  }
}
