import type { Clock } from "../base/clock.js";
import type { Diagnostics } from "../base/diagnostic.js";
import type { Environment } from "../config/files.js";
import type { RootVariables } from "../evaluate/root-variables.js";
import type { Concurrency } from "../providers/concurrency.js";
import type { ProviderCatalog } from "../providers/provider.js";
import type { ConfigGraph } from "../references/graph.js";
import type { Secrets } from "../secrets/secrets.js";
import type { PlanEvent } from "./events.js";

/** What the calls to providers share within one run. */
export type CallContext = Readonly<{
  catalog: ProviderCatalog;
  concurrency: Concurrency;
  clock: Clock;
  random: () => number;
  /** To place a provider's complaints, and to say where a wrong sign-in comes from. */
  graph: ConfigGraph;
  variables: Pick<RootVariables, "origin">;
  env: Environment;
  policy: CallPolicy;
  secrets: Secrets;
  diagnostics: Diagnostics;
  emit: (event: PlanEvent) => void;
  signal: AbortSignal;
}>;

export type CallPolicy = Readonly<{
  retryForMs: number;
  followState: boolean;
  /** Whether the run goes on to apply. Some providers are then started so that their log can be watched. */
  applies: boolean;
}>;
