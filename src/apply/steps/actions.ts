// Runs providers' actions: around a step, or by themselves for `-invoke`.
import { formatAction } from "../../addresses/action.js";
import { objectKey } from "../../addresses/instance.js";
import { DiagnosticError, fail, present, problem } from "../../base/diagnostic.js";
import { errorsOf, throwErrors, throwIfInterrupted } from "../../base/errors.js";
import { errorsIn } from "../../clients/replies.js";
import type { ActionEvent, ActionTrigger } from "../../config/model.js";
import { configureAction, declaredAction, isTriggering } from "../../evaluate/actions.js";
import { withSelf, type ResourceInstance } from "../../evaluate/instances/resource-instance.js";
import { priorScope, type ActionScope } from "../../plan/actions/triggered.js";
import type { Change, Invocation } from "../../plan/plan.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { deepMarks } from "../../values/marks.js";
import type { Value } from "../../values/value.js";
import type { ApplyState } from "../apply-state.js";
import type { ActionPhase } from "../events.js";

const HIDDEN = "(output suppressed due to sensitive value in config)";

function triggerOf({ context }: ApplyState, { caller, trigger }: Invocation): ActionTrigger | undefined {
  return caller && trigger && context.graph.declarationOf(caller)?.resource.actionTriggers[trigger.index];
}

/** Undefined when its condition has turned out false. */
async function finalConfig(
  applying: ApplyState,
  invocation: Invocation,
  scope: ActionScope,
): Promise<Value | undefined> {
  if (invocation.isFinal) return invocation.config;
  const trigger = triggerOf(applying, invocation);
  const holds = trigger && scope.caller ? await isTriggering(scope.module, trigger, scope.caller) : true;
  if (holds === false) return undefined;
  const { config, action } = await configureAction(scope.module, invocation.address, scope.caller);
  if (holds && isWhollyKnown(config)) return config;
  return fail(
    "value-not-available",
    "Action cannot be worked out",
    "It uses a value that is not known yet.",
    action.range,
  );
}

async function invoke(applying: ApplyState, invocation: Invocation, scope: ActionScope): Promise<void> {
  const { context, calls, emit } = applying;
  const { address, caller, trigger } = invocation;
  const config = await finalConfig(applying, invocation, scope);
  if (!config) return;
  context.secrets.learn(config);
  const provider = await (await scope.client(invocation.provider)).process();
  throwIfInterrupted(calls.signal);
  const say = (phase: ActionPhase, line?: string): void =>
    emit({ type: "action", phase, address, caller, trigger, line });
  say("start");
  const reply = await provider.invokeAction(address.type, config);
  const lines = reply.messages
    .flatMap((message) => context.secrets.text(message).split(/\r?\n/))
    .filter((line) => line.trim());
  for (const line of lines.length > 0 && deepMarks(config) ? [HIDDEN] : lines) say("progress", line);

  const { body, range } = declaredAction(scope.module, address);
  const errors = errorsIn(context, reply, { address: formatAction(address), body, range });
  if (errors.length === 0 && !provider.usable)
    errors.push(
      problem("interrupted", "Action was cut off", "Its provider was stopped, so it may not have finished.", range),
    );
  say(errors.length > 0 ? "errored" : "complete");
  throwErrors(errors);
}

function taint({ session }: ApplyState, { key }: Change): void {
  session.record({ put: [{ ...present(session.state.objects.get(key), `the record of ${key}`), tainted: true }] });
}

/** An action may not bear repeating, so each runs once however often its step is tried, and its failure is final. */
async function runEvent(
  applying: ApplyState,
  change: Change,
  event: ActionEvent,
  scopeOf: () => Promise<ActionScope>,
): Promise<void> {
  for (const invocation of change.invocations ?? []) {
    if (invocation.trigger?.event !== event || applying.invoked.has(invocation)) continue;
    try {
      await invoke(applying, invocation, await scopeOf());
    } catch (error) {
      const errors = errorsOf(error);
      const { onFailure = "halt", range } = triggerOf(applying, invocation) ?? {};
      if (onFailure === "taint" && (event === "after_create" || event === "after_update")) taint(applying, change);
      const detail = `${formatAction(invocation.address)} failed, as the ${event} action of ${change.key}.`;
      const all = [...errors, { ...problem("action-failed", "Action failed", detail, range), address: change.key }];
      if (onFailure !== "continue" || applying.calls.signal.aborted) throw new DiagnosticError(all);
      applying.context.diagnostics.addAll(all.map((one) => ({ ...one, severity: "warning" })));
    }
    applying.invoked.add(invocation);
  }
}

/** For the events of a create or an update. `self` is the object as planned, or as written. */
export function runOnWrite(
  applying: ApplyState,
  change: Change,
  event: ActionEvent,
  at: ResourceInstance,
  self: Value,
): Promise<void> {
  return runEvent(applying, change, event, () =>
    Promise.resolve({ module: at.module, caller: withSelf(at, self), client: applying.after.bind(applying) }),
  );
}

export function runOnDelete(
  applying: ApplyState,
  change: Change,
  event: "before_destroy" | "after_destroy",
): Promise<void> {
  const { address, before } = change;
  return runEvent(applying, change, event, () => priorScope(applying.clients, address.module, address, before));
}

/** Runs what `-invoke` planned, in order, and throws at the first failure. */
export async function runRequested(applying: ApplyState, invocations: readonly Invocation[]): Promise<void> {
  await applying.session.verify();
  for (const invocation of invocations) {
    const self = invocation.caller && applying.plan.priorValues.get(objectKey(invocation.caller));
    const scope = await priorScope(applying.clients, invocation.address.module, invocation.caller, self);
    await invoke(applying, invocation, scope);
  }
}
