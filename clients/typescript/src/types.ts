/** The wire types. `schema.ts` is generated from contracts/openapi.json at each build, so they cannot drift. */

import type { components, operations } from "./schema.js";

export type Schemas = components["schemas"];

export type Task = Schemas["Task"];
export type Meta = Schemas["Meta"];
export type Scenario = Schemas["Scenario"];
export type Log = Schemas["Log"];
export type Grade = Schemas["Grade"];
export type NewRun = Schemas["NewRun"];
export type Run = Schemas["Run"];
export type Report = Schemas["Report"];
export type ToolFormat = NonNullable<NonNullable<operations["getTools"]["parameters"]["query"]>["format"]>;

/** The answer to a call. Check `status` to reach `result` or `error`. It is absent when no call was made. */
export type Reply<Result = unknown> = Omit<Schemas["Reply"], "status" | "result" | "error"> &
  (
    | { status: "accepted"; result: Result; error?: undefined }
    | { status?: "blocked" | "failed"; result?: undefined; error: Schemas["ErrorDetail"] }
  ) & {
    /** The seconds that a rate limit asks you to wait. */
    retry_after?: number;
  };

type Scalar = string | number | boolean;

export interface Finish {
  outcome?: "completed" | "declined" | "unresolved";
  answer?: Scalar | Scalar[];
  message?: string;
}

export interface ClientOptions {
  /** How long one request may take. */
  timeoutMs?: number;
  /** The pause before each retry of a request that is safe to repeat. Empty means no retries. */
  retryWaitsMs?: number[];
}
