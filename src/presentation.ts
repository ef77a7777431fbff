// What the command line prints with. It reaches these through `commands.ts`, but they are not part of the API.
import { deferred } from "./base/deferred.js";

export { fail, messageOf } from "./base/diagnostic.js";
export { didYouMean } from "./base/suggest.js";
export { COMPATIBLE_VERSION } from "./base/version.js";
export { PLATFORM } from "./install/platform.js";
export { validationJson } from "./render/json/diagnostics.js";
export { EventStream } from "./render/json/event-stream.js";
export { schemasJson } from "./render/json/schemas.js";
export { outputsJson, stateJson, valueJson } from "./render/json/state.js";
export { leaksJson, renderLeakList, renderLeaks } from "./render/leaks.js";
export { renderRequirements } from "./render/requirements.js";
export { renderClosing, renderNextRun, renderSurvivors } from "./render/run/closing.js";
export { endingOf, type Ending } from "./render/run/ending.js";
export { progressLine, stillRunningLines } from "./render/run/lines.js";
export { renderLiveFrame } from "./render/run/live-frame.js";
export { logLine } from "./render/run/log.js";
export { renderMarkdownSummary, renderStacksMarkdownSummary } from "./render/run/markdown.js";
export { Progress } from "./render/run/progress.js";
export type { NextRun } from "./render/run/survivors.js";
export { renderStackList, stackListJson } from "./render/stack-list.js";
export {
  renderStackOutcomes,
  stacksEnding,
  stacksPlanSummary,
  stackTitle,
  type StacksSummary,
} from "./render/stack-outcomes.js";
export { rawText, renderOutputs, renderState, renderStoredObject, renderValue } from "./render/state.js";
export { renderType } from "./render/type.js";
export { counted, paint, printable } from "./render/text.js";

export const renderWhyJson = deferred(async () => (await import("./render/graph/why.js")).renderWhyJson);
export const renderStacksReport = deferred(async () => (await import("./render/report/html.js")).renderStacksReport);
