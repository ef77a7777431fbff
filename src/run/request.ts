// No compiler checks a caller in JavaScript, and a misspelt `targets` would turn a partial destroy into a whole one.
import type { Target } from "../addresses/target.js";
import { fail } from "../base/diagnostic.js";
import { suggestion } from "../base/suggest.js";
import { parseTarget } from "../lang/parse-address.js";
import type { PlanMode } from "../plan/plan.js";
import type { ApplyOptions, DestroyOptions, PlanOptions, RunOptions } from "./options.js";

type Kinds<Options> = Readonly<
  Record<keyof Options, "string" | "number" | "boolean" | "array" | "object" | "function">
>;

const SHARED: Kinds<Omit<RunOptions, "mode" | "replace">> = {
  dir: "string",
  startedIn: "string",
  env: "object",
  workspace: "string",
  variables: "object",
  variableArguments: "array",
  ask: "function",
  lock: "boolean",
  lockTimeoutMs: "number",
  statePath: "string",
  stateOutPath: "string",
  backupPath: "string",
  onEvent: "function",
  signal: "object",
  refresh: "boolean",
  targets: "array",
  excludes: "array",
  unprotect: "array",
  keepProtected: "boolean",
  followState: "boolean",
  parallelism: "number",
  retryForMs: "number",
};

const OPTIONS: Readonly<{ plan: Kinds<PlanOptions>; apply: Kinds<ApplyOptions>; destroy: Kinds<DestroyOptions> }> = {
  plan: { ...SHARED, mode: "string", replace: "array", out: "string" },
  apply: {
    ...SHARED,
    mode: "string",
    replace: "array",
    planFile: "string",
    approve: "function",
  },
  destroy: { ...SHARED, approve: "function" },
};

const MODES: readonly PlanMode[] = ["normal", "destroy", "refresh-only"];

function invalid(detail: string): never {
  return fail("invalid-option", "Invalid option", detail);
}

function kindOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

export function checkOptions(operation: keyof typeof OPTIONS, options: Partial<RunOptions>): void {
  const kinds = new Map<string, string>(Object.entries(OPTIONS[operation]));
  if (options.dir === undefined) invalid('"dir" is required.');
  for (const [name, value] of Object.entries<unknown>(options)) {
    if (value === undefined) continue;
    const kind = kinds.get(name) ?? invalid(`${operation} has no option "${name}".${suggestion(name, kinds.keys())}`);
    if (kindOf(value) !== kind) invalid(`"${name}" must be of type ${kind}, not ${kindOf(value)}.`);
    if (typeof value === "number" && !(value >= 0)) invalid(`"${name}" must be zero or more.`);
  }
  if (!MODES.includes(options.mode ?? "normal")) invalid(`"mode" must be one of ${MODES.join(", ")}.`);
}

/** What would narrow or change a saved plan must not seem to have worked. */
export function checkFitsSavedPlan(options: RunOptions, savedMode: PlanMode): void {
  const { mode = "normal", targets, excludes, replace, unprotect } = options;
  const [listed] = Object.entries({ targets, excludes, replace, unprotect }).find(([, list]) => list?.length) ?? [];
  if (listed) invalid(`A saved plan is applied whole. Give "${listed}" to plan.`);
  if (mode !== "normal" && mode !== savedMode) {
    invalid(`The saved plan was made in the mode "${savedMode}", and cannot be applied as "${mode}".`);
  }
}

export type Addresses = Readonly<Record<"targets" | "excludes" | "replace" | "unprotect", readonly Target[]>>;

function parseResource(flag: string, text: string): Target {
  const target = parseTarget(text);
  if (target.resource?.mode !== "managed")
    fail("invalid-option", `Invalid ${flag} address`, `${text} is not a managed resource.`);
  return target;
}

export function parseAddresses(options: RunOptions): Addresses {
  const { targets = [], excludes = [], replace = [], unprotect = [], mode = "normal" } = options;
  if (targets.length > 0 && excludes.length > 0) {
    fail("invalid-option", "Invalid combination of options", "-target and -exclude cannot be used together.");
  }
  if (replace.length > 0 && mode !== "normal") {
    fail("invalid-option", "Invalid combination of options", "-replace is only for a plan that builds.");
  }
  return {
    targets: targets.map((text) => parseTarget(text)),
    excludes: excludes.map((text) => parseTarget(text)),
    replace: replace.map((text) => parseResource("-replace", text)),
    unprotect: unprotect.map((text) => parseResource("-unprotect", text)),
  };
}
