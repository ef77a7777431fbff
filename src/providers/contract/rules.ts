// What an engine and a provider owe each other as an object goes from prior to proposed, planned and new.
export { assertObjectCompatible } from "./compatible.js";
export { applyIgnoreChanges } from "./ignore-changes.js";
export { normalizeLegacyObject } from "./legacy.js";
export { assertPlanValid } from "./plan-valid.js";
export { plannedDataValue, proposedNew } from "./proposed.js";
