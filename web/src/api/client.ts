import createClient from "openapi-fetch";
import { ApiError } from "./errors";
import { parseResponse, printJson } from "./json";
import type { paths } from "./schema";
import type { Problem, Typed } from "./types";

/** An address under the page's base, which holds the path prefix behind a proxy. */
export const serverUrl = (path: string) => new URL(path, document.baseURI);

/** openapi-fetch calls `json()` when a length is given; this one keeps every digit. */
class ExactResponse extends Response {
  override json = async () => parseResponse(await this.text());
}

async function exactFetch(request: Request) {
  try {
    const response = await fetch(request);
    if (response.status === 204) return response;
    const body = await response.blob();
    return new ExactResponse(body, { status: response.status, headers: { "Content-Length": String(body.size) } });
  } catch {
    throw new ApiError(0, "The server cannot be reached. Check that Emerald is running.");
  }
}

export const http = createClient<paths>({
  baseUrl: serverUrl("api/v1").href,
  fetch: exactFetch,
  bodySerializer: (body) => printJson(body),
});

/** Fires `expired` when the server no longer knows the session. */
export const sessionEvents = new EventTarget();

/** The data of a call, or its problem as an ApiError. */
export async function unwrap<T>(call: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<Typed<T>> {
  const { data, error, response } = await call;
  if (response.ok) return data as Typed<T>;
  if (response.status === 401) sessionEvents.dispatchEvent(new Event("expired"));
  const problem = (error ?? {}) as { title?: string; detail?: string; problems?: Problem[] };
  const message = problem.detail ?? problem.title ?? `The server answered with status ${response.status}.`;
  throw new ApiError(response.status, message, problem.problems);
}
