// `rewild/commands`: the operations behind the other commands, and the renderers that turn results into text.
import { deferred } from "./operations/deferred.js";
import { shieldedFromListener } from "./operations/listener.js";

export type { ExplainOptions } from "./operations/explained-plan.js";
export type { InitOptions } from "./operations/init.js";
export type { Leak } from "./operations/leaks.js";
export type { DiagnosticStyle } from "./render/diagnostics.js";
export type { DiffStyle } from "./render/diff/difference.js";
export type { GraphFormat } from "./render/graph/formats.js";
export type { ReportInput } from "./render/report/gather.js";
export type { Style } from "./render/text.js";
export type { StackOutcome } from "./stacks/outcome.js";
export type { AllResult, ApplyAllOptions, PlanAllOptions } from "./stacks/run-all.js";

// Setting up and checking
export const init = deferred(async () => (await import("./operations/init.js")).init);
export const getModules = deferred(async () => (await import("./operations/init.js")).getModules);
export const validate = deferred(async () => (await import("./operations/validate.js")).validate);
export const format = deferred(async () => (await import("./operations/format.js")).format);
export const formatText = deferred(async () => (await import("./operations/format.js")).formatText);
export const listProviders = deferred(async () => (await import("./operations/providers.js")).listProviders);
export const providerSchemas = deferred(async () => (await import("./operations/provider-schemas.js")).providerSchemas);
export const providerSelections = deferred(
  async () => (await import("./operations/provider-selections.js")).providerSelections,
);

// Reading and explaining
export const readOutputs = deferred(async () => (await import("./operations/outputs.js")).readOutputs);
export const show = deferred(async () => (await import("./operations/show.js")).show);
export const openConsole = deferred(async () => (await import("./operations/console.js")).openConsole);
export const why = deferred(async () => (await import("./operations/why.js")).why);
export const graph = deferred(async () => (await import("./operations/graph.js")).graph);

// State
export const refresh = deferred(async () => shieldedFromListener((await import("./operations/apply.js")).refresh));
export const importObject = deferred(async () => (await import("./operations/import.js")).importObject);
export const leaks = deferred(async () => (await import("./operations/leaks.js")).leaks);
export const listState = deferred(async () => (await import("./operations/state-list.js")).listState);
export const moveState = deferred(async () => (await import("./operations/state-move.js")).moveState);
export const removeState = deferred(async () => (await import("./operations/state-remove.js")).removeState);
export const pullState = deferred(async () => (await import("./operations/state-transfer.js")).pullState);
export const pushState = deferred(async () => (await import("./operations/state-transfer.js")).pushState);
export const replaceProvider = deferred(
  async () => (await import("./operations/state-replace-provider.js")).replaceProvider,
);
export const taint = deferred(async () => (await import("./operations/taint.js")).taint);
export const untaint = deferred(async () => (await import("./operations/taint.js")).untaint);
export const forceUnlock = deferred(async () => (await import("./operations/force-unlock.js")).forceUnlock);

// Workspaces
export const listWorkspaces = deferred(async () => (await import("./operations/workspaces.js")).listWorkspaces);
export const showWorkspace = deferred(async () => (await import("./operations/workspaces.js")).showWorkspace);
export const newWorkspace = deferred(async () => (await import("./operations/workspaces.js")).newWorkspace);
export const selectWorkspace = deferred(async () => (await import("./operations/workspaces.js")).selectWorkspace);
export const deleteWorkspace = deferred(async () => (await import("./operations/workspaces.js")).deleteWorkspace);

// Many stacks
export const listStacks = deferred(async () => (await import("./stacks/list.js")).listStacks);
export const initAll = deferred(async () => (await import("./stacks/init-all.js")).initAll);
export const planAll = deferred(async () => (await import("./stacks/run-all.js")).planAll);
export const applyAll = deferred(async () => (await import("./stacks/run-all.js")).applyAll);

// Renderers
export { renderDiagnostics } from "./render/diagnostics.js";
export { renderPlan } from "./render/plan.js";
export const planJson = deferred(async () => (await import("./render/json/plan.js")).planJson);
export const renderGraph = deferred(async () => (await import("./render/graph/formats.js")).renderGraph);
export const renderWhy = deferred(async () => (await import("./render/graph/why.js")).renderWhy);
export const renderReport = deferred(async () => (await import("./render/report/html.js")).renderReport);

/** @internal */
export * from "./presentation.js";
