import type { Problem } from "./types";

/** A refusal by the server. Status 0 means that it could not be reached. */
export class ApiError extends Error {
  readonly status: number;
  readonly problems: Problem[];

  constructor(status: number, message: string, problems: Problem[] = []) {
    super(message);
    this.status = status;
    this.problems = problems;
  }
}

export const statusOf = (error: unknown) => (error instanceof ApiError ? error.status : undefined);

/** Whether the same call may succeed later. */
export function isTemporary(error: unknown) {
  const status = statusOf(error);
  return status !== undefined && (status === 0 || status === 429 || status >= 500);
}
