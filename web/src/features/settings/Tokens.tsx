import { useQuery } from "@tanstack/react-query";
import { Plus, Ticket, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "@/api";
import { queries, refresh } from "@/api/queries";
import { Button, IconButton } from "@/ui/Button";
import { FormDialog } from "@/ui/Dialog";
import { Copyable, TextField } from "@/ui/inputs";
import { Section } from "@/ui/Page";
import { Awaiting, Empty, Notice } from "@/ui/states";
import { Time } from "@/ui/Time";

export function Tokens() {
  const tokens = useQuery(queries.tokens);
  const [naming, setNaming] = useState(false);
  const [created, setCreated] = useState<{ id: string; secret?: string }>();
  const [doomed, setDoomed] = useState<{ id: string; name: string }>();
  const create = async (name: string) => {
    setCreated(await api.createToken(name));
    await refresh(queries.tokens);
  };
  return (
    <Section
      title="API tokens"
      description="For scripts and the command line. Send one as Authorization: Bearer."
      actions={
        <Button icon={Plus} onClick={() => setNaming(true)}>
          New token
        </Button>
      }
    >
      {created?.secret && tokens.data?.some(({ id }) => id === created.id) && (
        <Notice tone="info">
          <p className="mb-2">Copy this token now. It will not be shown again.</p>
          <Copyable text={created.secret} label="the token" />
        </Notice>
      )}
      <div className="card overflow-hidden">
        {!tokens.data ? (
          <Awaiting queries={[tokens]} />
        ) : tokens.data.length ? (
          <table className="listing">
            <thead>
              <tr>
                <th>Name</th>
                <th className="w-48">Created</th>
                <th className="w-24">
                  <span className="sr-only">Actions</span>
                </th>
              </tr>
            </thead>
            <tbody>
              {tokens.data.map((token) => (
                <tr key={token.id}>
                  <td className="font-medium">{token.name}</td>
                  <td className="text-muted text-xs">
                    <Time at={token.created_at} />
                  </td>
                  <td className="text-right">
                    <IconButton icon={Trash2} label={`Revoke ${token.name}`} onClick={() => setDoomed(token)} />
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        ) : (
          <Empty compact icon={Ticket} title="No tokens yet">
            Create one to call the API from outside the browser.
          </Empty>
        )}
      </div>
      {naming && (
        <FormDialog
          title="New API token"
          action="Create token"
          onClose={() => setNaming(false)}
          onSubmit={(value) => create(value("name"))}
        >
          <TextField label="Name" name="name" required autoComplete="off" placeholder="Deploy script" />
        </FormDialog>
      )}
      {doomed && (
        <FormDialog
          danger
          title={`Revoke ${doomed.name}?`}
          description="Whatever uses this token loses access at once."
          action="Revoke"
          onClose={() => setDoomed(undefined)}
          onSubmit={() => api.deleteToken(doomed.id).then(() => refresh(queries.tokens))}
        />
      )}
    </Section>
  );
}
