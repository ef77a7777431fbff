// `rewild/commands`: the operations behind the other commands, and the renderers that turn results into text.
import { deferred } from "./base/deferred.js";

export type { ExplainOptions } from "./commands/explain/explained-plan.js";
export type { InitOptions } from "./commands/setup/init.js";
export type { Leak } from "./commands/leaks/leaks.js";
export type { DiagnosticStyle } from "./render/diagnostics.js";
export type { DiffStyle } from "./render/diff/difference.js";
export type { GraphFormat } from "./render/graph/formats.js";
export type { ReportInput } from "./render/report/gather.js";
export type { Style } from "./render/text.js";
export type { ReapOptions } from "./commands/stacks/reap.js";
export type { WorkspaceOutcome } from "./stacks/reap/outcome.js";
export type { StackOutcome } from "./stacks/outcome.js";
export type { AllResult, ApplyAllOptions, PlanAllOptions } from "./commands/stacks/run.js";

export {
  applyAll,
  deleteWorkspace,
  dismissCreates,
  forceUnlock,
  format,
  formatText,
  getModules,
  graph,
  importObject,
  init,
  initAll,
  leaks,
  listFunctions,
  listIdentities,
  listModules,
  listProviders,
  listStacks,
  listState,
  listWorkspaces,
  lockProviders,
  login,
  logout,
  mirrorProviders,
  moveState,
  newWorkspace,
  openConsole,
  planAll,
  providerSchemas,
  providerSelections,
  pullState,
  pushState,
  readOutputs,
  reap,
  refresh,
  removeState,
  replaceProvider,
  selectWorkspace,
  query,
  show,
  showConfig,
  showWorkspace,
  sweep,
  taint,
  test,
  untaint,
  validate,
  why,
} from "./api.js";

// Renderers
export { renderDiagnostics } from "./render/diagnostics.js";
export { renderPlan } from "./render/plan/plan.js";
export const planJson = deferred(async () => (await import("./render/json/plan.js")).planJson);
export const renderGraph = deferred(async () => (await import("./render/graph/formats.js")).renderGraph);
export const renderWhy = deferred(async () => (await import("./render/graph/why.js")).renderWhy);
export const renderReport = deferred(async () => (await import("./render/report/html.js")).renderReport);
