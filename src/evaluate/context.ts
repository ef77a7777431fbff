import type { ProviderSource } from "../addresses/provider.js";
import { DiagnosticError, fail, problem, type Diagnostic, type Diagnostics } from "../base/diagnostic.js";
import type { PlanEvent } from "../clients/events.js";
import type { Config, ModuleCall } from "../config/model.js";
import type { FunctionContext } from "../lang/functions/function.js";
import type { RemoteStates } from "../plan/remote-secrets.js";
import { Concurrency } from "../providers/concurrency.js";
import type { ProviderCatalog, ProviderSchema } from "../providers/provider.js";
import { findCycles, type CycleCheck } from "../references/cycles.js";
import { Dependencies } from "../references/dependencies.js";
import { ConfigGraph } from "../references/graph.js";
import type { Secrets } from "../secrets/secrets.js";
import type { Value } from "../values/value.js";
import { ProviderFunctions } from "./provider-functions.js";
import type { RootVariables } from "./root-variables.js";

/** Counted over all the evaluations of one run. */
const MAX_MODULE_INSTANCES = 1_000_000;

export const DEFAULT_RETRY_FOR_MS = 5 * 60_000;

/** For the arguments of a `terraform_remote_state`: that stack's outputs as planned, when the same run changes them. */
export type PlannedOutputs = (remoteState: Value) => Promise<Value | undefined>;

export type RunSettings = Readonly<{
  dir: string;
  /** `path.cwd` */
  startedIn: string;
  env: Readonly<Record<string, string | undefined>>;
  workspace: string;
  config: Config;
  catalog: ProviderCatalog;
  remoteStates: RemoteStates;
  secrets: Secrets;
  variables: RootVariables;
  timestamp: string;
  followState: boolean;
  retryForMs: number;
  parallelism?: number;
  /** Whether the run goes on to apply. Some providers are then started so that their log can be watched. */
  mayDelete: boolean;
  plannedOutputs?: PlannedOutputs;
  signal: AbortSignal;
  diagnostics: Diagnostics;
  emit: (event: PlanEvent) => void;
}>;

/** All that planning and applying share within one run. */
export type RunContext = RunSettings &
  Readonly<{
    graph: ConfigGraph;
    needs: Dependencies;
    cycles: CycleCheck;
    concurrency: Concurrency;
    providerFunctions: ProviderFunctions;
    /** The schemas that have been loaded so far. */
    schemas: Map<ProviderSource, ProviderSchema>;
    functions(phase: FunctionContext["phase"]): FunctionContext;
    /** Each warning is kept once for its place, however many instances repeat it. */
    warn(diagnostic: Diagnostic): void;
    countModules(count: number, call: ModuleCall): void;
    throwIfInterrupted(): void;
  }>;

export const INTERRUPTED = problem("interrupted", "Interrupted", "The run was asked to stop.");

/** For errors that stop nothing. */
export function warnOf(context: RunContext, errors: readonly Diagnostic[]): void {
  for (const error of errors) context.warn({ ...error, severity: "warning" });
}

export function createContext(settings: RunSettings): RunContext {
  const { dir, env, config, catalog, timestamp, parallelism, signal, diagnostics } = settings;
  const graph = new ConfigGraph(config.root);
  const warned = new Set<string>();
  let cycles: CycleCheck | undefined;
  let modules = 0;
  return {
    ...settings,
    graph,
    needs: new Dependencies(graph),
    get cycles(): CycleCheck {
      return (cycles ??= findCycles(graph));
    },
    concurrency: new Concurrency({ parallelism }),
    providerFunctions: new ProviderFunctions(catalog),
    schemas: new Map(),
    functions: (phase) => ({ dir, env, phase, planTimestamp: timestamp }),
    warn(diagnostic) {
      const { summary, detail, range } = diagnostic;
      const key = `${summary}\n${detail}\n${range?.file.name}:${range?.start}`;
      if (!warned.has(key)) diagnostics.add(diagnostic);
      warned.add(key);
    },
    countModules(count, call) {
      modules += count;
      if (modules <= MAX_MODULE_INSTANCES) return;
      fail(
        "limit-exceeded",
        "Too many module instances",
        `A run can have at most ${MAX_MODULE_INSTANCES} of them.`,
        call.range,
      );
    },
    throwIfInterrupted() {
      if (signal.aborted) throw new DiagnosticError([INTERRUPTED]);
    },
  };
}
