// Variable validations, preconditions, postconditions and the assertions of check blocks.
import { within } from "../addresses/instance.js";
import { fail, problem, type Diagnostic } from "../base/diagnostic.js";
import { errorsOf, throwErrors } from "../base/errors.js";
import { encloses } from "../base/source.js";
import type { Check, Condition } from "../config/model.js";
import type { Expression } from "../hcl/ast.js";
import type { ConfigNode } from "../references/graph.js";
import { conditionExpressions } from "../references/uses.js";
import { ConversionError, convert } from "../values/convert.js";
import { deepMarks } from "../values/marks.js";
import { BOOL, STRING, type Type } from "../values/types.js";
import type { Value } from "../values/value.js";
import type { ModuleInstance } from "./module-instance.js";
import type { Bindings } from "./scope.js";

/** `address` is the instance that is checked, and `summary` heads each failure. */
export type Checked = Readonly<{ node: ConfigNode; address: string; summary: string; bindings?: Bindings }>;

export async function evaluateAs(
  module: ModuleInstance,
  part: Expression,
  type: Type,
  bindings?: Bindings,
): Promise<Value> {
  const value = convert(await module.value(part, bindings), type);
  if (!(value instanceof ConversionError) && value.kind !== "null") return value;
  const summary = type === BOOL ? "Invalid condition result" : "Invalid error message";
  return fail("condition-failed", summary, `This must be a ${type.kind}, and not null.`, part.range);
}

export function messageText(message: Value): string {
  if (deepMarks(message)) return "The error message is not shown, because it holds a sensitive or ephemeral value.";
  return message.kind === "string" ? message.value.trim() : "The error message is not known until apply.";
}

/** Throws for each condition that is false. One that is not known yet waits for apply. */
export async function enforce(module: ModuleInstance, conditions: readonly Condition[], about: Checked): Promise<void> {
  const { context, checks, conditionsOnlyWarn, abstract } = module.resources;
  if (!checks) return;
  const { node, address, summary, bindings } = about;
  const errors: Diagnostic[] = [];
  for (const { condition, message } of conditions) {
    try {
      const result = await evaluateAs(module, condition, BOOL, bindings);
      const written = await evaluateAs(module, message, STRING, bindings);
      // Whether a resource's condition holds here and now is for a plan to say.
      if (result.kind !== "bool" || result.value || (abstract && node.kind === "resource")) {
        checks.record(node, address, result.kind === "bool" ? "pass" : "unknown");
        continue;
      }
      // The message may quote a copy of a secret that has lost its mark.
      const text = context.secrets.text(messageText(written));
      checks.record(node, address, "fail", text);
      errors.push({
        ...problem("condition-failed", summary, text, condition.range),
        address,
        values: module.valuesIn(condition, bindings),
      });
    } catch (error) {
      checks.record(node, address, "error");
      errors.push(...errorsOf(error));
    }
  }
  if (!conditionsOnlyWarn || (node.kind !== "resource" && node.kind !== "output")) return throwErrors(errors);
  // What failed in something that a condition refers to is reported there.
  const isOwn = ({ range }: Diagnostic): boolean =>
    range !== undefined && conditionExpressions(conditions).some((part) => encloses(part.range, range));
  context.diagnostics.warnOnce(...errors.filter(isOwn));
  throwErrors(errors.filter((error) => !isOwn(error)));
}

/** A check block stops nothing, so all that goes wrong in it is a warning. */
export async function runCheck(module: ModuleInstance, { name, assertions }: Check): Promise<void> {
  const { context, abstract, checks } = module.resources;
  const node = context.graph.node(module.node, `check.${name}`);
  const address = within(module.text, node.name);
  try {
    const own = [...module.node.module.resources.values()].find(({ check }) => check === name);
    const errors = own ? (await module.cell(context.graph.resource(module.node, own))).errors : [];
    for (const { summary, detail } of errors) checks?.record(node, address, "fail", `${summary}: ${detail}`);
    throwErrors(errors);
    await enforce(module, assertions, { node, address, summary: "Check block assertion failed" });
  } catch (error) {
    const errors = errorsOf(error);
    // Only a false assertion has an address. All else is a mistake in the block.
    if (abstract) throwErrors(errors.filter(({ address }) => address === undefined));
    else context.diagnostics.warnOnce(...errors);
  }
}
