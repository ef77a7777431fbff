// `rewild/commands`: the operations behind the other commands, and the renderers that turn results into text.
import { deferred } from "./operations/deferred.js";

export { fail, messageOf } from "./diagnostics/diagnostic.js";
export { didYouMean } from "./diagnostics/suggest.js";
export { COMPATIBLE_VERSION } from "./diagnostics/version.js";
export { PLATFORM } from "./install/platform.js";
export { renderDiagnostics } from "./render/diagnostics.js";
export type { DiffStyle } from "./render/diff/difference.js";
export { validationJson } from "./render/json/diagnostics.js";
export { EventStream } from "./render/json/event-stream.js";
export { schemasJson } from "./render/json/schemas.js";
export { outputsJson, stateJson, valueJson } from "./render/json/state.js";
export { renderPlan } from "./render/plan.js";
export { renderRequirements } from "./render/requirements.js";
export { renderClosing, renderSurvivors } from "./render/run/closing.js";
export { progressLine, stillRunningLines } from "./render/run/lines.js";
export { renderLiveFrame } from "./render/run/live-frame.js";
export { logLine } from "./render/run/log.js";
export { renderMarkdownSummary } from "./render/run/markdown.js";
export { Progress } from "./render/run/progress.js";
export type { NextRun } from "./render/run/survivors.js";
export { rawText, renderOutputs, renderState, renderStoredObject, renderValue } from "./render/state.js";
export { counted, paint, printable, type Style } from "./render/text.js";

export const planJson = deferred(async () => (await import("./render/json/plan.js")).planJson);
export const init = deferred(async () => (await import("./operations/init.js")).init);
export const getModules = deferred(async () => (await import("./operations/init.js")).getModules);
export const listProviders = deferred(async () => (await import("./operations/providers.js")).listProviders);
export const providerSelections = deferred(
  async () => (await import("./operations/provider-selections.js")).providerSelections,
);
export const readOutputs = deferred(async () => (await import("./operations/outputs.js")).readOutputs);
export const format = deferred(async () => (await import("./operations/format.js")).format);
export const formatText = deferred(async () => (await import("./operations/format.js")).formatText);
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
export const listWorkspaces = deferred(async () => (await import("./operations/workspaces.js")).listWorkspaces);
export const showWorkspace = deferred(async () => (await import("./operations/workspaces.js")).showWorkspace);
export const newWorkspace = deferred(async () => (await import("./operations/workspaces.js")).newWorkspace);
export const selectWorkspace = deferred(async () => (await import("./operations/workspaces.js")).selectWorkspace);
export const deleteWorkspace = deferred(async () => (await import("./operations/workspaces.js")).deleteWorkspace);
export const providerSchemas = deferred(async () => (await import("./operations/provider-schemas.js")).providerSchemas);
export const validate = deferred(async () => (await import("./operations/validate.js")).validate);
export const importObject = deferred(async () => (await import("./operations/import.js")).importObject);
export const openConsole = deferred(async () => (await import("./operations/console.js")).openConsole);
export const show = deferred(async () => (await import("./operations/show.js")).show);

export type { ExplainOptions } from "./operations/explained-plan.js";
export type { ReportInput } from "./render/report/gather.js";
export const why = deferred(async () => (await import("./operations/why.js")).why);
export const graph = deferred(async () => (await import("./operations/graph.js")).graph);
export const renderWhy = deferred(async () => (await import("./render/graph/why.js")).renderWhy);
export const renderWhyJson = deferred(async () => (await import("./render/graph/why.js")).renderWhyJson);
export const renderGraph = deferred(async () => (await import("./render/graph/formats.js")).renderGraph);
export const renderReport = deferred(async () => (await import("./render/report/html.js")).renderReport);

export type { Leak } from "./operations/leaks.js";
export type { StackOutcome } from "./stacks/run-all.js";
export { renderLeakList, renderLeaks } from "./render/leaks.js";
export { renderStackList, renderStackOutcomes, stackListJson } from "./render/stacks.js";
export const leaks = deferred(async () => (await import("./operations/leaks.js")).leaks);
export const listStacks = deferred(async () => (await import("./stacks/list.js")).listStacks);
export const runAll = deferred(async () => (await import("./stacks/run-all.js")).runAll);
