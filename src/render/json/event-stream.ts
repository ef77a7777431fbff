import {
  formatInstance,
  formatKey,
  formatModule,
  formatResourceName,
  type InstanceAddress,
} from "../../addresses/instance.js";
import type { RunEvent } from "../../apply/events.js";
import type { RunReport } from "../../apply/report.js";
import type { Failure } from "../../apply/runner.js";
import { isError, type Diagnostic } from "../../diagnostics/diagnostic.js";
import { COMPATIBLE_VERSION, VERSION } from "../../diagnostics/version.js";
import type { ApplyResult } from "../../operations/options.js";
import type { Step } from "../../order/graph.js";
import type { Activity } from "../../plan/events.js";
import { isReplace, type Change, type Plan } from "../../plan/plan.js";
import { writeJson } from "../../values/json-text.js";
import { sortedByKey } from "../../values/key-order.js";
import { distinctDiagnostics } from "../diagnostics.js";
import { countPlan, goneResources, isShown, planSummary } from "../plan-counts.js";
import { eventMessage, priorId, stillRunningMessage } from "../run/lines.js";
import { Progress, describeFailure } from "../run/progress.js";
import {
  accounting,
  adviceFor,
  causeDiagnostics,
  completionSummary,
  incompleteSummary,
  removes,
  unfinishedSteps,
  type NextRun,
  type Unfinished,
} from "../run/survivors.js";
import { diagnosticJson } from "./diagnostics.js";
import { driftAction, isSensitive, teardownFields } from "./change.js";
import { outputJson } from "./state.js";
import { mapJson, type JsonFields } from "./values.js";

type Level = "info" | "warn" | "error";

function line(type: string, message: string, fields: JsonFields = {}, level: Level = "info"): string {
  const common = { "@level": level, "@message": message, "@module": "tofu.ui", "@timestamp": new Date().toISOString() };
  return `${writeJson({ ...common, ...fields, type })}\n`;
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

function plannedChange(change: Change): string {
  const { address, previousAddress, importing, reason } = change;
  const idle = importing ? "import" : "move";
  const own = change.action === "no-op" ? idle : change.action === "forget" ? "remove" : change.action;
  const action = isReplace(change.action) ? "replace" : own;
  return line("planned_change", `${formatInstance(address)}: Plan to ${action}`, {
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

function* planLines(plan: Plan, saved: boolean): Generator<string> {
  for (const drift of saved ? [] : plan.drift) {
    const action = driftAction(drift) === "no-op" ? "move" : driftAction(drift);
    const previous = drift.previousAddress && resourceJson(drift.previousAddress);
    const change = { resource: resourceJson(drift.address), previous_resource: previous, action };
    yield line("resource_drift", `${drift.key}: Drift detected (${action})`, { change });
  }
  for (const { key, address, deposed } of goneResources(plan)) {
    yield line("resource_gone", `${key}: Already gone`, { resource: resourceJson(address), deposed });
  }
  for (const { key, because } of plan.kept)
    yield line("resource_kept", `${key}: Kept: ${because}`, { address: key, because });
  for (const change of plan.changes) if (isShown(change)) yield plannedChange(change);
  if (saved) return;
  const counts = countPlan(plan);
  yield line("change_summary", planSummary(counts), { changes: { ...counts, operation: "plan" } });
  const outputs = sortedByKey(
    plan.outputs.map((output) => [
      output.name,
      { sensitive: isSensitive(output), action: output.action.replace("-", "") },
    ]),
  );
  if (outputs.size > 0) yield line("outputs", `Outputs: ${outputs.size}`, { outputs });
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

function unfinishedLine({ step, status, cause }: Unfinished): string {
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
  const message = `${step.change.key}: ${removes(step) ? "Left in state" : "Not done"} (${status})`;
  return line(removes(step) ? "survivor" : "unfinished", message, { step: survivor }, "error");
}

function runSummary(plan: Plan, report: RunReport, ok: boolean, next: NextRun | undefined): string {
  const { alreadyGone, ...counts } = report.counts;
  const message = accounting(plan, report) ?? (ok ? "Run complete." : incompleteSummary(plan, report));
  return line("run_summary", message, {
    run: {
      ok,
      interrupted: report.interrupted,
      ...counts,
      already_gone: alreadyGone,
      elapsed_seconds: seconds(report.elapsedMs),
      next_command: next?.command,
      next_variables: next?.variables,
    },
  });
}

/** The `-json` form of a run: OpenTofu's machine-readable events, and rewild's own beside them. Each string is a line. */
export class EventStream {
  private readonly progress = new Progress();

  version(): string {
    const versions = { rewild: VERSION, terraform: COMPATIBLE_VERSION, tofu: COMPATIBLE_VERSION, ui: "1.2" };
    return line("version", `rewild ${VERSION}`, versions);
  }

  event(event: RunEvent, now: number): Iterable<string> {
    if (event.type === "planned") return planLines(event.plan, event.saved);
    const isNews = this.progress.record(event, now);
    const message = isNews || event.type === "step-retry" ? eventMessage(event) : undefined;
    if (message === undefined) return [];
    const [type = "log", hook, level] = hookOf(event) ?? [];
    return [line(type, message, { hook }, level)];
  }

  tick(now: number): string[] {
    return this.progress.takeOverdue(now).map((active) => {
      const hook = { ...stepFields(active.step), elapsed_seconds: seconds(active.remindedAt - active.since) };
      return line("apply_progress", stillRunningMessage(active), { hook });
    });
  }

  diagnostics(diagnostics: readonly Diagnostic[]): string[] {
    return distinctDiagnostics(diagnostics).map((diagnostic) => {
      const [label, level] = isError(diagnostic) ? (["Error", "error"] as const) : (["Warning", "warn"] as const);
      return line("diagnostic", `${label}: ${diagnostic.summary}`, { diagnostic: diagnosticJson(diagnostic) }, level);
    });
  }

  /** The `refresh` command has no summary of changes. */
  *closing(result: ApplyResult, next: NextRun | undefined, refreshing: boolean): Generator<string> {
    const { ok, plan, report, outputs = new Map<string, never>() } = result;
    yield* this.diagnostics([...result.diagnostics, ...(report?.causes.flatMap(causeDiagnostics) ?? [])]);
    if (!plan || !report) return;
    for (const unfinished of unfinishedSteps(report)) yield unfinishedLine(unfinished);
    yield runSummary(plan, report, ok, next);
    if (!ok) return;
    const { added, changed, imported, deleted, forgotten } = report.counts;
    const operation = plan.mode === "destroy" ? "destroy" : "apply";
    const changes = { add: added, change: changed, import: imported, remove: deleted, forget: forgotten, operation };
    if (!refreshing) yield line("change_summary", completionSummary(plan, report), { changes });
    if (plan.mode === "destroy") return;
    const shown = mapJson(sortedByKey(outputs), (output) => ({
      ...outputJson(output),
      ...(output.sensitive && { value: undefined }),
    }));
    yield line("outputs", `Outputs: ${shown.size}`, { outputs: shown });
  }
}
