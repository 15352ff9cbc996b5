import { useQuery } from "@tanstack/react-query";
import { lazy, Suspense, useEffect } from "react";
import { Redirect, Route, Router, Switch, useLocation } from "wouter";
import { serverUrl, sessionEvents } from "@/api/client";
import { queries, refresh } from "@/api/queries";
import { SetUp, SignIn } from "@/features/auth/SignIn";
import { Awaiting, Loading, NotFound } from "@/ui/states";
import { Toasts } from "@/ui/toast";
import { ErrorBoundary } from "./ErrorBoundary";
import { Shell } from "./Shell";

const HomePage = lazy(() => import("@/features/home/HomePage"));
const ExamplesPage = lazy(() => import("@/features/home/ExamplesPage"));
const EditorPage = lazy(() => import("@/features/pipeline/editor/EditorPage"));
const HistoryPage = lazy(() => import("@/features/pipeline/history/HistoryPage"));
const RunPage = lazy(() => import("@/features/pipeline/run/RunPage"));
const RunsPage = lazy(() => import("@/features/runs/RunsPage"));
const ApprovalsPage = lazy(() => import("@/features/approvals/ApprovalsPage"));
const PluginPage = lazy(() => import("@/features/settings/plugin/PluginPage"));
const SettingsPage = lazy(() => import("@/features/settings/SettingsPage"));

function Screens() {
  const [location] = useLocation();
  // The key gives every address its own state, so nothing of one pipeline carries over to the next.
  return (
    <ErrorBoundary key={location}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={HomePage} />
          <Route path="/examples" component={ExamplesPage} />
          <Route path="/pipelines/:id">{({ id }) => <EditorPage id={id} />}</Route>
          <Route path="/pipelines/:id/history">{({ id }) => <HistoryPage id={id} />}</Route>
          <Route path="/runs" component={RunsPage} />
          <Route path="/runs/:id">{({ id }) => <RunPage id={id} />}</Route>
          <Route path="/approvals" component={ApprovalsPage} />
          <Route path="/settings/plugins/*">{(params) => <PluginPage id={params["*"] ?? ""} />}</Route>
          <Route path="/settings/:tab?">{({ tab }) => <SettingsPage tab={tab} />}</Route>
          <Route path="/(setup|pipelines)">
            <Redirect to="/" replace />
          </Route>
          <NotFound>There is no page at this address.</NotFound>
        </Switch>
      </Suspense>
    </ErrorBoundary>
  );
}

function Gate() {
  const session = useQuery(queries.session);
  useEffect(() => {
    const check = () => refresh(queries.session);
    sessionEvents.addEventListener("expired", check);
    return () => sessionEvents.removeEventListener("expired", check);
  }, []);
  if (!session.data) return <Awaiting queries={[session]} />;
  const { user, setup_required, version } = session.data;
  if (!user) return setup_required ? <SetUp /> : <SignIn />;
  return (
    <Shell user={user.name} version={version}>
      <Screens />
    </Shell>
  );
}

export function App() {
  return (
    <Router base={serverUrl(".").pathname.replace(/\/$/, "")}>
      <Gate />
      <Toasts />
    </Router>
  );
}
