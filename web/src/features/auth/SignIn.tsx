import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import { api } from "@/api";
import { queries, queryClient } from "@/api/queries";
import { Button } from "@/ui/Button";
import { TextField } from "@/ui/inputs";
import { Logo, Title } from "@/ui/Page";
import { Notice } from "@/ui/states";

function Card({ title, intro, children }: { title: string; intro: string; children: ReactNode }) {
  return (
    <main className="grid min-h-dvh place-items-center p-6">
      <Title>{title}</Title>
      <div className="w-full max-w-sm pb-16">
        <Logo className="mx-auto size-11" />
        <h1 className="mt-4 text-center font-semibold text-xl tracking-tight">{title}</h1>
        <p className="mt-1 mb-6 text-center text-muted">{intro}</p>
        {children}
      </div>
    </main>
  );
}

function Credentials({ action, isNew, submit }: { action: string; isNew?: boolean; submit: typeof api.signIn }) {
  const { mutate, error, isPending } = useMutation({
    mutationFn: (form: FormData) =>
      submit({ username: String(form.get("username")), password: String(form.get("password")) }),
    onSuccess: (session) => queryClient.setQueryData(queries.session.queryKey, session),
  });
  return (
    <form
      className="card space-y-4 p-6"
      onSubmit={(event) => {
        event.preventDefault();
        mutate(new FormData(event.currentTarget));
      }}
    >
      <TextField label="Username" name="username" autoComplete="username" autoCapitalize="none" required autoFocus />
      <TextField
        label="Password"
        name="password"
        type="password"
        required
        autoComplete={isNew ? "new-password" : "current-password"}
        minLength={isNew ? 10 : undefined}
        hint={isNew && "At least 10 characters."}
      />
      {error && <Notice tone="danger">{error.message}</Notice>}
      <Button type="submit" variant="primary" busy={isPending} className="w-full">
        {action}
      </Button>
    </form>
  );
}

export function SignIn() {
  return (
    <Card title="Sign in" intro="Welcome back to Emerald.">
      <Credentials action="Sign in" submit={api.signIn} />
    </Card>
  );
}

export function SetUp() {
  const token = useSearchParams()[0].get("token");
  return (
    <Card title="Welcome to Emerald" intro="Create the administrator of this server.">
      {token ? (
        <Credentials isNew action="Create admin" submit={(credentials) => api.setUp({ ...credentials, token })} />
      ) : (
        <Notice tone="info">
          Open the set-up link that Emerald printed when it started. If that has expired, restart Emerald for a new one.
        </Notice>
      )}
    </Card>
  );
}
