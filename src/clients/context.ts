import type { Clock } from "../base/clock.js";
import type { Diagnostic, Diagnostics } from "../base/diagnostic.js";
import type { Environment } from "../config/files.js";
import type { RootVariables } from "../evaluate/root-variables.js";
import type { Concurrency } from "../providers/concurrency.js";
import type { ProviderCatalog } from "../providers/provider.js";
import type { ConfigGraph } from "../references/graph.js";
import type { Secrets } from "../secrets/secrets.js";
import type { PlanEvent } from "./events.js";
import type { Digests } from "./scope/record.js";

/** What the calls to providers share within one run. */
export type CallContext = Readonly<{
  catalog: ProviderCatalog;
  concurrency: Concurrency;
  clock: Clock;
  random: () => number;
  /** To place a provider's complaints, and to say where a wrong sign-in comes from. */
  graph: ConfigGraph;
  variables: Pick<RootVariables, "origin">;
  /** Where providers run, and so where the paths in their settings start. */
  dir: string;
  env: Environment;
  digests: Digests;
  policy: CallPolicy;
  secrets: Secrets;
  diagnostics: Diagnostics;
  emit: (event: PlanEvent) => void;
  signal: AbortSignal;
}>;

/** `provider` is the name that `acceptScope` takes, and `problem` is the error that the run stops with after a no. */
export type ScopeQuestion = Readonly<{ dir: string; provider: string; problem: Diagnostic }>;

export type CallPolicy = Readonly<{
  retryForMs: number;
  followState: boolean;
  acceptScope?: readonly string[];
  confirmScope?: (question: ScopeQuestion) => Promise<boolean>;
  /** Whether the run goes on to apply. Some providers are then started so that their log can be watched. */
  applies: boolean;
}>;
