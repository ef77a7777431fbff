import type { RunEvent } from "../apply/events.js";
import type { RunReport } from "../apply/report.js";
import type { Diagnostic } from "../base/diagnostic.js";
import type { ScopeQuestion } from "../clients/context.js";
import type { AskForVariable } from "../evaluate/root-variables.js";
import type { LeftoverReport } from "../inventory/leftovers/report.js";
import type { StepGraph } from "../order/graph.js";
import type { Plan, PlanMode } from "../plan/plan.js";
import type { StoredOutput } from "../state/state.js";

/** As on the command line, where a later one wins: `-var name=text` and `-var-file path`. */
export type VariableArgument = Readonly<{ name: string; text: string } | { file: string }>;

/** What every operation takes. */
export type StackOptions = Readonly<{
  /** The root module's directory. Relative paths in other options start there. */
  dir: string;
  /** What `path.cwd` gives. Default: `dir`. */
  startedIn?: string;
  /** The environment of the run and of its providers. Default: `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Default: `TF_WORKSPACE`, or the selected one. */
  workspace?: string;
  /** Values for root variables, as JSON data. They win over every other source. */
  variables?: Readonly<Record<string, unknown>>;
  variableArguments?: readonly VariableArgument[];
  /** Asks the user for a variable that is needed and not set. Without it, that is an error. */
  ask?: AskForVariable;
  /** Providers, such as `postgresql` or `aws.west`, that act where their objects are although nothing proves it. */
  acceptScope?: readonly string[];
  /** Asks the user the same of any other provider. Without it, the run stops. */
  confirmScope?: (question: ScopeQuestion) => Promise<boolean>;
  /** Default: true. */
  lock?: boolean;
  lockTimeoutMs?: number;
  /** The address of one state, such as `s3://BUCKET/KEY`, in place of the configuration's backend. */
  stateAddress?: string;
  /** Backend settings, each `name=value` or the path of a file. Only `init` records them. */
  backendConfig?: readonly string[];
  /** For the local backend: `-state`, `-state-out` and `-backup`. */
  statePath?: string;
  stateOutPath?: string;
  backupPath?: string;
  onEvent?: (event: RunEvent) => void;
  /** On abort nothing new is started, the providers are stopped, and state is saved and unlocked. */
  signal?: AbortSignal;
}>;

/** What shapes a plan, and the run that carries it out. */
export type RunOptions = StackOptions &
  Readonly<{
    /** Default: "normal". */
    mode?: PlanMode;
    /** Default: true. */
    refresh?: boolean;
    /** Plans each object on its record first, and reads it only if that plan has a change. */
    minimalRefresh?: boolean;
    /** Addresses, as for the flags of these names. An empty list is the same as none. */
    targets?: readonly string[];
    excludes?: readonly string[];
    replace?: readonly string[];
    unprotect?: readonly string[];
    /** The address of an action to run, in place of any change. */
    invoke?: string;
    /** Leaves protected objects and what they need, and deletes the rest. */
    keepProtected?: boolean;
    /** A destroy succeeds although it leaves objects alive for `lifecycle { destroy = false }`. */
    suppressForgetErrors?: boolean;
    /** For a destroy: also deletes what the stack has left outside its state. */
    sweep?: boolean;
    /** For a sweep: what has all of these tags is a leftover too. */
    tags?: Readonly<Record<string, string>>;
    /** Whether a destroy ends by searching the cloud for leftovers. Default: true. */
    search?: boolean;
    /** Works in the subscription, project or region that state records, when the sign-in is another. */
    followState?: boolean;
    /** A hard cap on calls in flight. Without it, concurrency adapts for each provider. */
    parallelism?: number;
    /** How long to keep retrying once nothing else makes progress. Default: five minutes. */
    retryForMs?: number;
  }>;

/** What every command accepts, since programs pass one object to several. */
export type SharedOptions = StackOptions & Pick<RunOptions, "refresh" | "followState" | "parallelism" | "retryForMs">;

export type PlanOptions = RunOptions &
  Readonly<{
    /** Where `plan` saves the plan. */
    out?: string;
    /** A new file, for the resource blocks that `import` blocks lack. */
    generateConfigOut?: string;
  }>;

export type ApplyOptions = RunOptions &
  Readonly<{
    /** A saved plan to apply, in place of making one. */
    planFile?: string;
    /** Asked before the first change of a fresh plan, and again for what a sweep finds later.
     * Without it, the run goes ahead, but a saved plan's sweep only names what it finds later. */
    approve?: (plan: Plan) => Promise<boolean>;
  }>;

export type DestroyOptions = Omit<ApplyOptions, "mode" | "replace" | "invoke" | "planFile">;

export type SweepOptions = Omit<
  DestroyOptions,
  "targets" | "excludes" | "minimalRefresh" | "sweep" | "tags" | "search"
> &
  Required<Pick<RunOptions, "tags">>;

/** No operation throws for a user's mistake, prints, or exits. */
export type Result<T = unknown> = Readonly<{ ok: boolean; diagnostics: readonly Diagnostic[] } & Partial<T>>;

export type Planned = Readonly<{ plan: Plan; graph: StepGraph }>;

export type PlanResult = Result<Planned>;

/** A failed step's errors are in `report.causes`, not in `diagnostics`. */
export type ApplyResult = Result<Applied>;

export type Applied = Readonly<{
  plan: Plan;
  /** `approve` said no. */
  declined: boolean;
  /** After several rounds of a sweep, its counts are those of all, and its steps those of the one that tells most. */
  report: RunReport;
  rounds: readonly RunReport[];
  /** For a destroy. */
  leftovers: LeftoverReport;
  outputs: ReadonlyMap<string, StoredOutput>;
}>;
