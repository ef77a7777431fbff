// Every command of the library: its name, its options, and where its code is. That code is loaded at the first call.
import type { Diagnostics } from "./base/diagnostic.js";
import { checkOptions, type Rules, type RulesFor } from "./commands/check-options.js";
import type { Console, ConsoleOptions } from "./commands/explain/console.js";
import type { GraphOptions } from "./commands/explain/graph.js";
import type { OutputOptions, Outputs } from "./commands/explain/outputs.js";
import type { ShowConfigOptions, ShownConfig } from "./commands/explain/show-config.js";
import type { Shown, ShowOptions } from "./commands/explain/show.js";
import type { Explanation, WhyOptions } from "./commands/explain/why.js";
import type { LeakOptions, Leaks } from "./commands/leaks/leaks.js";
import type { Queried, QueryOptions } from "./commands/query.js";
import type { FormatOptions, FormattedFile, FormattedText, FormatTextOptions } from "./commands/setup/format.js";
import type { FunctionList } from "./commands/setup/functions.js";
import type { GetModulesOptions, InitOptions } from "./commands/setup/init.js";
import type { LoginOptions, LogoutOptions } from "./commands/setup/login.js";
import type { ModuleList } from "./commands/setup/modules.js";
import type { LockProvidersOptions, MirrorProvidersOptions } from "./commands/setup/other-platforms.js";
import type { ProviderSchemas } from "./commands/setup/provider-schemas.js";
import type { ProviderSelections } from "./commands/setup/provider-selections.js";
import type { ListProvidersOptions, ProviderList } from "./commands/setup/providers.js";
import type { ValidateOptions } from "./commands/setup/validate.js";
import type { InitAllOptions, InitAllResult } from "./commands/stacks/init.js";
import type { ListStacksOptions, StackList } from "./commands/stacks/list.js";
import type { Reaped, ReapOptions } from "./commands/stacks/reap.js";
import type { AllResult, ApplyAllOptions, PlanAllOptions } from "./commands/stacks/run.js";
import type { DismissCreatesOptions } from "./commands/state/dismiss.js";
import type { ForceUnlockOptions } from "./commands/state/force-unlock.js";
import type { ImportOptions } from "./commands/state/import.js";
import type { Identities, ListStateOptions } from "./commands/state/list.js";
import type { MoveStateOptions, Rename } from "./commands/state/move.js";
import type { RemoveStateOptions } from "./commands/state/remove.js";
import type { ReplaceProviderOptions } from "./commands/state/replace-provider.js";
import type { Tainted, TaintOptions } from "./commands/state/taint.js";
import type { PushStateOptions } from "./commands/state/transfer.js";
import type {
  DeleteWorkspaceOptions,
  ListWorkspacesOptions,
  NewWorkspaceOptions,
  SelectWorkspaceOptions,
  WorkspaceList,
} from "./commands/state/workspaces.js";
import type { TestOptions } from "./commands/test.js";
import type { GraphData } from "./order/graph-data.js";
import type { Host } from "./run/host.js";
import type {
  Applied,
  ApplyOptions,
  DestroyOptions,
  Planned,
  PlanOptions,
  Result,
  RunOptions,
  SharedOptions,
  StackOptions,
  SweepOptions,
} from "./run/options.js";
import type { GivenOptions, Request } from "./run/request.js";
import { toResult } from "./run/result.js";
import type { TestReport } from "./testing/results.js";

type Own<Options> = RulesFor<Omit<Options, keyof SharedOptions>>;

const TEXT = { required: "string" } as const;

const SHARED: RulesFor<SharedOptions> = {
  dir: TEXT,
  startedIn: "string",
  env: "object",
  workspace: "string",
  variables: "object",
  variableArguments: "variables",
  ask: "function",
  acceptScope: "strings",
  confirmScope: "function",
  lock: "boolean",
  lockTimeoutMs: "duration",
  stateAddress: "string",
  backendConfig: "strings",
  statePath: "string",
  stateOutPath: "string",
  backupPath: "string",
  onEvent: "listener",
  signal: "signal",
  refresh: "boolean",
  followState: "boolean",
  parallelism: "count",
  retryForMs: "duration",
};

const SELECTING: Own<Omit<RunOptions, "mode" | "replace" | "invoke">> = {
  targets: "strings",
  excludes: "strings",
  unprotect: "strings",
  minimalRefresh: "boolean",
  keepProtected: "boolean",
  suppressForgetErrors: "boolean",
  sweep: "boolean",
  tags: "object",
  search: "boolean",
};
const RUN: Own<RunOptions> = { ...SELECTING, mode: "mode", replace: "strings", invoke: "string" };
const ALL: Own<Omit<PlanAllOptions, "out">> = { ...RUN, stacksAtOnce: "count", onPlanned: "listener" };
const TAINT: Own<TaintOptions> = { address: TEXT, allowMissing: "boolean" };
const INIT: Own<InitOptions> = {
  upgrade: "boolean",
  backend: "boolean",
  get: "boolean",
  reconfigure: "boolean",
  migrateState: "boolean",
  forceCopy: "boolean",
  lockfileReadonly: "boolean",
  pluginDirs: "strings",
  fromModule: "string",
  testDirectory: "string",
  confirm: "function",
};

export type Command<Options, Outcome = object> = (options: Options) => Promise<Result<Outcome>>;

type Gives<Outcome> = Partial<Outcome> | void | Promise<Partial<Outcome> | void>;

type Loader<Name extends string, Given extends unknown[], Outcome> = () => Promise<
  Readonly<Record<Name, (...given: Given) => Gives<Outcome>>>
>;

/** The key of an option that no program can spell, by which a simulation hands in its own host. */
export const HOST = Symbol("host");

/** For a command that opens no stack. */
function plainCommand<Name extends string, Options, Outcome>(
  name: Name,
  rules: Rules,
  load: Loader<Name, [NoInfer<Options>, Diagnostics], NoInfer<Outcome>>,
): Command<Options, Outcome> {
  return (options) =>
    toResult<Outcome>(async (diagnostics) => {
      const checked = checkOptions(name, { ...SHARED, ...rules }, options, diagnostics);
      return (await load())[name](checked, diagnostics);
    });
}

function command<Name extends string, Options extends GivenOptions, Outcome>(
  name: Name,
  rules: Own<NoInfer<Options>>,
  load: Loader<Name, [Request<NoInfer<Options>>], NoInfer<Outcome>>,
): Command<Options, Outcome> {
  return (options: Options & { [HOST]?: Host }) =>
    toResult<Outcome>(async (diagnostics) => {
      const checked = checkOptions(name, { ...SHARED, ...rules }, options, diagnostics);
      const { toRequest } = await import("./run/request.js");
      return (await load())[name](toRequest(checked, diagnostics, options[HOST]));
    });
}

// Runs
/** Works out what an apply or a destroy would do, and changes nothing. */
export const plan: Command<PlanOptions, Planned> = command(
  "plan",
  { ...RUN, out: "string", generateConfigOut: "string" },
  () => import("./commands/run.js"),
);
/** Plans and applies, or applies a saved plan. */
export const apply: Command<ApplyOptions, Applied> = command(
  "apply",
  { ...RUN, planFile: "string", approve: "function" },
  () => import("./commands/run.js"),
);
/** Deletes every object in state, and reports whatever is left and why. */
export const destroy: Command<DestroyOptions, Applied> = command(
  "destroy",
  { ...SELECTING, approve: "function" },
  () => import("./commands/run.js"),
);
/** Deletes what has the tags and is not in state. It needs only the provider blocks. */
export const sweep: Command<SweepOptions, Applied> = command(
  "sweep",
  {
    tags: { required: "object" },
    unprotect: "strings",
    keepProtected: "boolean",
    suppressForgetErrors: "boolean",
    approve: "function",
  },
  () => import("./commands/run.js"),
);
export const refresh: Command<RunOptions, Applied> = command("refresh", RUN, () => import("./commands/run.js"));

// Setting up and checking
export const init: Command<InitOptions, { empty: boolean }> = command(
  "init",
  INIT,
  () => import("./commands/setup/init.js"),
);
export const getModules: Command<GetModulesOptions> = command(
  "getModules",
  { update: "boolean", testDirectory: "string" },
  () => import("./commands/setup/init.js"),
);
export const validate: Command<ValidateOptions> = command(
  "validate",
  { tests: "boolean", query: "boolean", testDirectory: "string" },
  () => import("./commands/setup/validate.js"),
);
/** Lists existing objects, as the `.tfquery.hcl` files say. */
export const query: Command<QueryOptions, Queried> = command(
  "query",
  { generateConfig: "boolean", generateConfigOut: "string" },
  () => import("./commands/query.js"),
);
export const showConfig: Command<ShowConfigOptions, ShownConfig> = command(
  "showConfig",
  { module: "string" },
  () => import("./commands/explain/show-config.js"),
);
export const listProviders: Command<ListProvidersOptions, ProviderList> = command(
  "listProviders",
  { testDirectory: "string" },
  () => import("./commands/setup/providers.js"),
);
export const listModules: Command<StackOptions, ModuleList> = command(
  "listModules",
  {},
  () => import("./commands/setup/modules.js"),
);
export const providerSchemas: Command<StackOptions, ProviderSchemas> = command(
  "providerSchemas",
  {},
  () => import("./commands/setup/provider-schemas.js"),
);
export const providerSelections: Command<StackOptions, ProviderSelections> = plainCommand(
  "providerSelections",
  {},
  () => import("./commands/setup/provider-selections.js"),
);
export const lockProviders: Command<LockProvidersOptions, { changed: boolean }> = command(
  "lockProviders",
  { platforms: "strings", providers: "strings", fsMirror: "string", netMirror: "string" },
  () => import("./commands/setup/other-platforms.js"),
);
export const mirrorProviders: Command<MirrorProvidersOptions> = command(
  "mirrorProviders",
  { platforms: "strings", target: TEXT },
  () => import("./commands/setup/other-platforms.js"),
);
export const login: Command<LoginOptions, { declined: boolean }> = command(
  "login",
  { hostname: TEXT, approve: "function", open: { required: "function" }, askToken: { required: "function" } },
  () => import("./commands/setup/login.js"),
);
export const logout: Command<LogoutOptions, { removed: boolean }> = command(
  "logout",
  { hostname: TEXT },
  () => import("./commands/setup/login.js"),
);
export const listFunctions: Command<StackOptions, FunctionList> = plainCommand(
  "listFunctions",
  {},
  () => import("./commands/setup/functions.js"),
);
export const format: Command<FormatOptions, { changed: readonly FormattedFile[] }> = plainCommand(
  "format",
  { targets: "strings", recursive: "boolean", write: "boolean", diff: "boolean" },
  () => import("./commands/setup/format.js"),
);
export const formatText: Command<FormatTextOptions, FormattedText> = plainCommand(
  "formatText",
  { dir: "string", text: TEXT, name: "string", diff: "boolean" },
  () => import("./commands/setup/format.js"),
);

/** Runs the test files, and tears down what each one made. */
export const test: Command<TestOptions, TestReport> = command(
  "test",
  {
    filter: "strings",
    testDirectory: "string",
    verbose: "boolean",
    cleanup: "boolean",
    dismiss: "strings",
    sweep: "boolean",
    search: "boolean",
    unprotect: "strings",
    onTest: "listener",
  },
  () => import("./commands/test.js"),
);

// Reading and explaining
export const readOutputs: Command<OutputOptions, Outputs> = command(
  "readOutputs",
  { name: "string", forDisplay: "boolean" },
  () => import("./commands/explain/outputs.js"),
);
export const show: Command<ShowOptions, Shown> = command(
  "show",
  { file: "string", address: "string", forDisplay: "boolean" },
  () => import("./commands/explain/show.js"),
);
export const openConsole: Command<ConsoleOptions, Console> = command(
  "openConsole",
  { scope: "string", plan: "boolean" },
  () => import("./commands/explain/console.js"),
);
export const why: Command<WhyOptions, { explanations: readonly Explanation[] }> = command(
  "why",
  { ...RUN, planFile: "string", address: TEXT },
  () => import("./commands/explain/why.js"),
);
export const graph: Command<GraphOptions, { picture: GraphData }> = command(
  "graph",
  { ...RUN, planFile: "string", address: "string", cycle: "count", type: "mode" },
  () => import("./commands/explain/graph.js"),
);

// State
export const importObject: Command<ImportOptions> = command(
  "importObject",
  { address: TEXT, id: TEXT, configDir: "string" },
  () => import("./commands/state/import.js"),
);
export const leaks: Command<LeakOptions, Leaks> = command(
  "leaks",
  { targets: "strings", files: "strings", restore: "boolean", approve: "function" },
  () => import("./commands/leaks/leaks.js"),
);
export const listState: Command<ListStateOptions, { addresses: string[] }> = command(
  "listState",
  { addresses: "strings", id: "string" },
  () => import("./commands/state/list.js"),
);
export const listIdentities: Command<ListStateOptions, Identities> = command(
  "listIdentities",
  { addresses: "strings", id: "string" },
  () => import("./commands/state/list.js"),
);
export const moveState: Command<MoveStateOptions, { moves: Rename[] }> = command(
  "moveState",
  { from: TEXT, to: TEXT, dryRun: "boolean", backupOutPath: "string" },
  () => import("./commands/state/move.js"),
);
export const dismissCreates: Command<DismissCreatesOptions, { dismissed: string[] }> = command(
  "dismissCreates",
  { addresses: "strings", all: "boolean" },
  () => import("./commands/state/dismiss.js"),
);
export const removeState: Command<RemoveStateOptions, { removed: string[] }> = command(
  "removeState",
  { addresses: { required: "strings" }, dryRun: "boolean" },
  () => import("./commands/state/remove.js"),
);
export const pullState: Command<StackOptions, { text: string }> = command(
  "pullState",
  {},
  () => import("./commands/state/transfer.js"),
);
export const pushState: Command<PushStateOptions> = command(
  "pushState",
  { content: { required: "buffer" }, name: TEXT, force: "boolean" },
  () => import("./commands/state/transfer.js"),
);
export const replaceProvider: Command<ReplaceProviderOptions, { resources: string[]; declined: boolean }> = command(
  "replaceProvider",
  { from: TEXT, to: TEXT, approve: "function" },
  () => import("./commands/state/replace-provider.js"),
);
export const taint: Command<TaintOptions, Tainted> = command("taint", TAINT, () => import("./commands/state/taint.js"));
export const untaint: Command<TaintOptions, Tainted> = command(
  "untaint",
  TAINT,
  () => import("./commands/state/taint.js"),
);
export const forceUnlock: Command<ForceUnlockOptions, { declined: boolean }> = command(
  "forceUnlock",
  { id: TEXT, approve: "function" },
  () => import("./commands/state/force-unlock.js"),
);

// Workspaces
export const listWorkspaces: Command<ListWorkspacesOptions, WorkspaceList> = command(
  "listWorkspaces",
  { details: "boolean" },
  () => import("./commands/state/workspaces.js"),
);
export const showWorkspace: Command<StackOptions, { current: string }> = command(
  "showWorkspace",
  {},
  () => import("./commands/state/workspaces.js"),
);
export const newWorkspace: Command<NewWorkspaceOptions> = command(
  "newWorkspace",
  { name: TEXT, fromState: "string" },
  () => import("./commands/state/workspaces.js"),
);
export const selectWorkspace: Command<SelectWorkspaceOptions, { created: boolean }> = command(
  "selectWorkspace",
  { name: TEXT, orCreate: "boolean" },
  () => import("./commands/state/workspaces.js"),
);
export const deleteWorkspace: Command<DeleteWorkspaceOptions> = command(
  "deleteWorkspace",
  { name: TEXT, force: "boolean" },
  () => import("./commands/state/workspaces.js"),
);

// Many stacks
export const listStacks: Command<ListStacksOptions, StackList> = command(
  "listStacks",
  { allowUnreadStates: "boolean" },
  () => import("./commands/stacks/list.js"),
);
export const initAll: Command<InitAllOptions, InitAllResult> = command(
  "initAll",
  INIT,
  () => import("./commands/stacks/init.js"),
);
export const planAll: Command<PlanAllOptions, AllResult> = command(
  "planAll",
  { ...ALL, out: "string" },
  () => import("./commands/stacks/run.js"),
);
export const applyAll: Command<ApplyAllOptions, AllResult> = command(
  "applyAll",
  { ...ALL, planFile: "string", approve: "function" },
  () => import("./commands/stacks/run.js"),
);
/** Destroys the workspaces that match and were last written longer ago than an age. */
export const reap: Command<ReapOptions, Reaped> = command(
  "reap",
  {
    workspaces: { required: "strings" },
    olderThanMs: { required: "duration" },
    all: "boolean",
    dryRun: "boolean",
    listOnly: "boolean",
    deleteWorkspace: "boolean",
    unprotect: "strings",
    sweep: "boolean",
    search: "boolean",
    stacksAtOnce: "count",
    onPlanned: "listener",
    approve: "function",
  },
  () => import("./commands/stacks/reap.js"),
);
