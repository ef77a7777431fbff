// `rewild/commands`: the operations behind the other commands, and the renderers that turn results into text.
import { deferred } from "./commands/deferred.js";
import { shieldedFromListener } from "./commands/listener.js";

export type { ExplainOptions } from "./commands/explain/explained-plan.js";
export type { InitOptions } from "./commands/setup/init.js";
export type { Leak } from "./commands/leaks/leaks.js";
export type { DiagnosticStyle } from "./render/diagnostics.js";
export type { DiffStyle } from "./render/diff/difference.js";
export type { GraphFormat } from "./render/graph/formats.js";
export type { ReportInput } from "./render/report/gather.js";
export type { Style } from "./render/text.js";
export type { StackOutcome } from "./stacks/outcome.js";
export type { AllResult, ApplyAllOptions, PlanAllOptions } from "./commands/stacks/run.js";

// Setting up and checking
export const init = deferred(async () => (await import("./commands/setup/init.js")).init);
export const getModules = deferred(async () => (await import("./commands/setup/init.js")).getModules);
export const validate = deferred(async () => (await import("./commands/setup/validate.js")).validate);
export const format = deferred(async () => (await import("./commands/setup/format.js")).format);
export const formatText = deferred(async () => (await import("./commands/setup/format.js")).formatText);
export const listProviders = deferred(async () => (await import("./commands/setup/providers.js")).listProviders);
export const providerSchemas = deferred(
  async () => (await import("./commands/setup/provider-schemas.js")).providerSchemas,
);
export const providerSelections = deferred(
  async () => (await import("./commands/setup/provider-selections.js")).providerSelections,
);

// Reading and explaining
export const readOutputs = deferred(async () => (await import("./commands/explain/outputs.js")).readOutputs);
export const show = deferred(async () => (await import("./commands/explain/show.js")).show);
export const openConsole = deferred(async () => (await import("./commands/explain/console.js")).openConsole);
export const why = deferred(async () => (await import("./commands/explain/why.js")).why);
export const graph = deferred(async () => (await import("./commands/explain/graph.js")).graph);

// State
export const refresh = deferred(async () => shieldedFromListener((await import("./commands/apply.js")).refresh));
export const importObject = deferred(async () => (await import("./commands/state/import.js")).importObject);
export const leaks = deferred(async () => (await import("./commands/leaks/leaks.js")).leaks);
export const listState = deferred(async () => (await import("./commands/state/list.js")).listState);
export const moveState = deferred(async () => (await import("./commands/state/move.js")).moveState);
export const removeState = deferred(async () => (await import("./commands/state/remove.js")).removeState);
export const pullState = deferred(async () => (await import("./commands/state/transfer.js")).pullState);
export const pushState = deferred(async () => (await import("./commands/state/transfer.js")).pushState);
export const replaceProvider = deferred(
  async () => (await import("./commands/state/replace-provider.js")).replaceProvider,
);
export const taint = deferred(async () => (await import("./commands/state/taint.js")).taint);
export const untaint = deferred(async () => (await import("./commands/state/taint.js")).untaint);
export const forceUnlock = deferred(async () => (await import("./commands/state/force-unlock.js")).forceUnlock);

// Workspaces
export const listWorkspaces = deferred(async () => (await import("./commands/state/workspaces.js")).listWorkspaces);
export const showWorkspace = deferred(async () => (await import("./commands/state/workspaces.js")).showWorkspace);
export const newWorkspace = deferred(async () => (await import("./commands/state/workspaces.js")).newWorkspace);
export const selectWorkspace = deferred(async () => (await import("./commands/state/workspaces.js")).selectWorkspace);
export const deleteWorkspace = deferred(async () => (await import("./commands/state/workspaces.js")).deleteWorkspace);

// Many stacks
export const listStacks = deferred(async () => (await import("./commands/stacks/list.js")).listStacks);
export const initAll = deferred(async () => (await import("./commands/stacks/init.js")).initAll);
export const planAll = deferred(async () => (await import("./commands/stacks/run.js")).planAll);
export const applyAll = deferred(async () => (await import("./commands/stacks/run.js")).applyAll);

// Renderers
export { renderDiagnostics } from "./render/diagnostics.js";
export { renderPlan } from "./render/plan.js";
export const planJson = deferred(async () => (await import("./render/json/plan.js")).planJson);
export const renderGraph = deferred(async () => (await import("./render/graph/formats.js")).renderGraph);
export const renderWhy = deferred(async () => (await import("./render/graph/why.js")).renderWhy);
export const renderReport = deferred(async () => (await import("./render/report/html.js")).renderReport);

/** @internal */
export * from "./presentation.js";
