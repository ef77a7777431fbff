// What the lines of `-json` say: OpenTofu's machine-readable events, and rewild's own beside them.
import {
  formatInstance,
  formatKey,
  formatModule,
  formatResourceName,
  type InstanceAddress,
} from "../../addresses/instance.js";
import type { RunEvent } from "../../apply/events.js";
import type { Counts } from "../../apply/report.js";
import { isError, type Diagnostic } from "../../base/diagnostic.js";
import type { Activity } from "../../clients/events.js";
import type { Failure } from "../../clients/replies.js";
import type { LeftoverReport } from "../../inventory/leftovers/report.js";
import type { Step } from "../../order/graph.js";
import { isReplace, type Change, type Drift, type Plan, type PlanMode } from "../../plan/plan.js";
import { NO_COUNTS, type StackOutcome } from "../../stacks/outcome.js";
import type { StoredOutput } from "../../state/state.js";
import { sortedByKey } from "../../values/text.js";
import { commandText, type CommandLine, type Selector } from "../command-line.js";
import { leftoverSummary } from "../leftovers.js";
import { countPlan, goneResources, isShown, planSummary } from "../plan/plan-counts.js";
import { accounting, endingSummary, type Ending } from "../run/ending.js";
import { eventMessage, priorId, stillRunningMessage } from "../run/lines.js";
import { describeFailure, type ActiveStep } from "../run/progress.js";
import { adviceFor, removes, type Unfinished } from "../run/survivors.js";
import { describeStack, stacksEnding, stacksHeadline, type StacksSummary } from "../stacks/stack-outcomes.js";
import { actionJson, eventName } from "./actions.js";
import { driftAction, isSensitive, teardownFields } from "./change.js";
import { commandJson, diagnosticJson } from "./diagnostics.js";
import { leftoversJson } from "./receipt.js";
import { outputJson } from "./state.js";
import { mapJson, type JsonFields } from "./values.js";

type Level = "info" | "warn" | "error";

export type Message = Readonly<{ type: string; text: string; fields?: JsonFields; level?: Level }>;

function message(type: string, text: string, fields?: JsonFields, level?: Level): Message {
  return { type, text, fields, level };
}

function resourceJson(address: InstanceAddress): JsonFields {
  return {
    addr: formatInstance(address),
    module: formatModule(address.module),
    resource: formatResourceName(address) + formatKey(address.key),
    implied_provider: address.type.replace(/_.*/, ""),
    resource_type: address.type,
    resource_name: address.name,
    resource_key: address.key ?? null,
  };
}

const idFields = (id: string | undefined): JsonFields => (id ? { id_key: "id", id_value: id } : {});
const seconds = (ms: number): number => Math.round(ms / 1000);

function stepFields({ change, kind }: Step): JsonFields {
  return {
    resource: resourceJson(change.address),
    deposed: change.deposed,
    action: kind === "forget" ? "remove" : kind,
  };
}

function failureFields(failure: Failure): JsonFields {
  return {
    verdict: failure.verdict,
    code: failure.code,
    reason: describeFailure(failure),
    blockers: failure.blockerIds,
  };
}

const REPLACE_REASONS: Readonly<Record<string, string>> = {
  replace_because_tainted: "tainted",
  replace_by_request: "requested",
  replace_because_cannot_update: "cannot_update",
  replace_by_triggers: "replace_triggered_by",
};

function plannedAction({ action, importing }: Change): string {
  if (action === "no-op") return importing ? "import" : "move";
  if (action === "forget") return "remove";
  return isReplace(action) ? "replace" : action;
}

function plannedChange(change: Change): Message {
  const { address, previousAddress, importing, reason } = change;
  const action = plannedAction(change);
  return message("planned_change", `${formatInstance(address)}: Plan to ${action}`, {
    change: {
      resource: resourceJson(address),
      previous_resource: previousAddress && resourceJson(previousAddress),
      action,
      reason: reason && (REPLACE_REASONS[reason] ?? reason),
      importing,
      ...teardownFields(change),
    },
  });
}

function driftMessage(drift: Drift): Message {
  const action = driftAction(drift) === "no-op" ? "move" : driftAction(drift);
  const previous = drift.previousAddress && resourceJson(drift.previousAddress);
  const change = { resource: resourceJson(drift.address), previous_resource: previous, action };
  return message("resource_drift", `${drift.key}: Drift detected (${action})`, { change });
}

/** All that is said of a saved plan. */
export function* changeMessages(plan: Plan): Generator<Message> {
  for (const { key, address, deposed } of goneResources(plan)) {
    yield message("resource_gone", `${key}: Already gone`, { resource: resourceJson(address), deposed });
  }
  for (const { key, because } of plan.kept) {
    yield message("resource_kept", `${key}: Kept: ${because}`, { address: key, because });
  }
  for (const change of plan.changes) if (isShown(change)) yield plannedChange(change);
}

export function* freshPlanMessages(plan: Plan): Generator<Message> {
  for (const drift of plan.drift) yield driftMessage(drift);
  yield* changeMessages(plan);
  const counts = countPlan(plan);
  const { invoke, ...changes } = counts;
  yield message("change_summary", planSummary(counts), {
    changes: { ...changes, action_invocation: invoke, operation: "plan" },
  });
  const outputs = sortedByKey(
    plan.outputs.map((output) => [
      output.name,
      { sensitive: isSensitive(output), action: output.action.replace("-", "") },
    ]),
  );
  if (outputs.size > 0) yield message("outputs", `Outputs: ${outputs.size}`, { outputs });
}

const ACTIVITY_TYPES: Readonly<Record<Activity, readonly [start: string, done: string]>> = {
  refresh: ["refresh_start", "refresh_complete"],
  read: ["apply_start", "apply_complete"],
  import: ["import_start", "import_complete"],
  open: ["ephemeral_action_started", "ephemeral_action_complete"],
  renew: ["ephemeral_action_started", "ephemeral_action_complete"],
  close: ["ephemeral_action_started", "ephemeral_action_complete"],
};

/** The type of an event's line, and its hook. */
function hookOf(event: RunEvent): readonly [string, JsonFields, Level?] | undefined {
  if (event.type === "activity-start" || event.type === "activity-done") {
    const { activity, address, id } = event;
    const [start, done] = ACTIVITY_TYPES[activity];
    const hook = {
      resource: resourceJson(address),
      action: activity === "refresh" ? undefined : activity,
      ...idFields(id),
    };
    return event.type === "activity-start"
      ? [start, hook]
      : [done, { ...hook, elapsed_seconds: seconds(event.elapsedMs) }];
  }
  if (event.type === "action") {
    const { phase, address, caller, trigger, line } = event;
    const lifecycle = caller &&
      trigger && {
        resource: resourceJson(caller),
        trigger_index: trigger.index,
        actions_index: trigger.position,
        trigger_event: eventName(trigger),
      };
    return [`action_${phase}`, { action: actionJson(address), message: line, lifecycle }];
  }
  if (!("step" in event)) return undefined;
  const { step } = event;
  const hook = stepFields(step);
  const prefix = step.kind === "forget" ? "forget" : "apply";
  switch (event.type) {
    case "step-start":
      return [`${prefix}_start`, { ...hook, ...idFields(priorId(step)) }];
    case "step-done": {
      const id = idFields(removes(step) ? undefined : event.id);
      return [
        `${prefix}_complete`,
        { ...hook, ...id, elapsed_seconds: seconds(event.elapsedMs), gone: event.gone || undefined },
      ];
    }
    case "step-failed":
      return ["apply_errored", { ...hook, elapsed_seconds: seconds(event.elapsedMs) }];
    case "step-refused":
      return ["apply_refused", { ...hook, ...failureFields(event.failure) }, "warn"];
    case "step-retry":
      return ["apply_retry", { ...hook, ...failureFields(event.failure), attempt: event.attempt }, "warn"];
    case "step-blocked":
      return ["apply_blocked", { ...hook, blockers: event.blockers }, "warn"];
    case "provision-start":
      return ["provision_start", { resource: hook.resource, provisioner: event.provisioner }];
    case "provision-output":
      return ["provision_progress", { resource: hook.resource, provisioner: event.provisioner, output: event.line }];
    case "provision-done":
      return [
        event.failed ? "provision_errored" : "provision_complete",
        { resource: hook.resource, provisioner: event.provisioner },
      ];
  }
}

export function eventJson(event: RunEvent): Message | undefined {
  const text = eventMessage(event);
  if (text === undefined) return undefined;
  const [type = "log", hook, level] = hookOf(event) ?? [];
  return message(type, text, { hook }, level);
}

export function reminderMessage(active: ActiveStep): Message {
  const hook = { ...stepFields(active.step), elapsed_seconds: seconds(active.remindedAt - active.since) };
  return message("apply_progress", stillRunningMessage(active), { hook });
}

export function diagnosticMessage(diagnostic: Diagnostic, selector?: Selector): Message {
  const [label, level] = isError(diagnostic) ? (["Error", "error"] as const) : (["Warning", "warn"] as const);
  return message(
    "diagnostic",
    `${label}: ${diagnostic.summary}`,
    { diagnostic: diagnosticJson(diagnostic, selector) },
    level,
  );
}

export function unfinishedMessage({ step, status, cause }: Unfinished): Message {
  const own = status === "failed" ? cause : undefined;
  const survivor = {
    ...stepFields(step),
    ...idFields(priorId(step)),
    status,
    cause: cause?.step.change.key,
    ...(own && failureFields(own.failure)),
    blockers: own?.blockers.map(({ id, description, key }) => ({
      id,
      description,
      in_state: key !== undefined,
      address: key,
    })),
    advice: own && adviceFor(own),
  };
  const text = `${step.change.key}: ${removes(step) ? "Left in state" : "Not done"} (${status})`;
  return message(removes(step) ? "survivor" : "unfinished", text, { step: survivor }, "error");
}

export function countFields({ alreadyGone, ...counts }: Counts): JsonFields {
  return { ...counts, already_gone: alreadyGone };
}

export function runFields({ ok, interrupted, counts }: Ending, next: CommandLine | undefined): JsonFields {
  return {
    ok,
    interrupted,
    ...countFields(counts),
    next_command: next && commandText(next),
    next_variables: next?.variables,
    next: next && commandJson(next),
  };
}

export function leftoversMessage(report: LeftoverReport): Message | undefined {
  const text = leftoverSummary(report);
  return text === undefined ? undefined : message("leftovers", text, { leftovers: leftoversJson(report) });
}

export function runSummary(ending: Ending, elapsedMs: number, next: CommandLine | undefined): Message {
  const text = accounting(ending) ?? (ending.ok ? "Run complete." : endingSummary(ending));
  return message("run_summary", text, { run: { ...runFields(ending, next), elapsed_seconds: seconds(elapsedMs) } });
}

/** `left` is missing where the run stopped before it knew what there was to delete. */
export function summaryWithoutSteps(
  ok: boolean,
  interrupted: boolean,
  left: number | undefined,
  elapsedMs: number,
): Message {
  const run = { ok, interrupted, ...countFields(NO_COUNTS), left, elapsed_seconds: seconds(elapsedMs) };
  return message("run_summary", ok ? "Run complete." : "Run failed.", { run });
}

export function changeSummary(ending: Ending, operation: "apply" | "destroy"): Message {
  const { added, changed, imported, deleted, forgotten } = ending.counts;
  const changes = { add: added, change: changed, import: imported, remove: deleted, forget: forgotten, operation };
  return message("change_summary", endingSummary(ending), { changes });
}

export function outputsMessage(outputs: ReadonlyMap<string, StoredOutput>): Message {
  const shown = mapJson(sortedByKey(outputs), (output) => ({
    ...outputJson(output),
    ...(output.sensitive && { value: undefined }),
  }));
  return message("outputs", `Outputs: ${shown.size}`, { outputs: shown });
}

export function stackSummary(stack: StackOutcome, mode: PlanMode): Message {
  const { workspace, status, heldBy, counts } = stack;
  const outcome = { workspace, status, held_by: heldBy, ...(counts && countFields(counts)) };
  return message("stack_summary", describeStack(stack, mode), { outcome });
}

export function stacksSummary(summary: StacksSummary, next: CommandLine | undefined): Message {
  const isKnown = summary.result.stacks?.every(({ counts }) => counts) ?? false;
  const run = { ...runFields(stacksEnding(summary), next), ...(!isKnown && { left: undefined }) };
  return message("stacks_summary", stacksHeadline(summary), { run });
}
