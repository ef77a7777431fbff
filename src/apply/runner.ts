import type { Failure } from "../clients/replies.js";
import type { Step } from "../order/graph.js";

/** `gone`: there was nothing left to delete. `id` is the object's own, where it has one that is not secret. */
export type Done = Readonly<{ kind: "done"; gone?: boolean; id?: string }>;

export type Outcome = Done | Readonly<{ kind: "failed"; failure: Failure }>;

/** One try at a step. */
export interface Attempt {
  /** From 1. */
  readonly number: number;
  /** The cloud refused, and the provider keeps trying inside the call. That is no progress. */
  refused(failure: Failure): void;
  /** The cloud throttled some request of this provider, not surely one of this call. */
  throttled(): void;
  /** The cloud accepted what it had refused, so the call must not be cut off. */
  accepted(): void;
}

/** What the scheduler drives. It never tries a create or an update again, whatever the verdict. */
export interface StepRunner {
  /** Names the provider configuration that a step uses. Concurrency adapts for each. */
  providerKey(step: Step): string;
  attempt(step: Step, attempt: Attempt): Promise<Outcome>;
  /** Makes every call in flight to that provider return. A later attempt gets a new process. */
  stop(providerKey: string): Promise<void>;
}

/** Times are milliseconds since the run began. */
export type Try = Readonly<{ start: number; end: number; failure?: Failure }>;

export type StepResult = Readonly<{ step: Step; tries: readonly Try[] }> &
  (
    | Readonly<{ status: "done"; gone: boolean }>
    | Readonly<{ status: "failed"; failure: Failure }>
    /** Never started, because of these failed steps. */
    | Readonly<{ status: "held"; by: readonly Step[] }>
    /** Never started, because the run was stopped. */
    | Readonly<{ status: "stopped" }>
  );
