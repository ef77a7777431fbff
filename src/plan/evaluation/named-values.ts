// Input variables and outputs: defaults, type constraints, marks and conditions.
import { within } from "../../addresses/instance.js";
import type { Output, Variable } from "../../config/model.js";
import { fail } from "../../diagnostics/diagnostic.js";
import type { SourceRange } from "../../diagnostics/source.js";
import { conform } from "../../lang/type-constraint.js";
import { ConversionError } from "../../values/convert.js";
import { deepMarks, withMarks } from "../../values/marks.js";
import { formatPath } from "../../values/path.js";
import { withoutOptional } from "../../values/type-operations.js";
import { EPHEMERAL, SENSITIVE, unknownValue, type Marks, type Value } from "../../values/value.js";
import type { ConfigNode } from "../dependencies/graph.js";
import { NO_FAULTS } from "../faults.js";
import { enforce } from "./conditions.js";
import { SINGLE } from "./expansion.js";
import type { ModuleInstance } from "./module-instance.js";
import type { Settled } from "./world.js";

function declaredMarks({ sensitive, ephemeral }: Variable | Output): Marks {
  return (sensitive ? SENSITIVE : 0) | (ephemeral ? EPHEMERAL : 0);
}

/** The value with the declared type and marks. */
function conformed(given: Value, declared: Variable | Output, what: string, range: SourceRange): Value {
  const marks = declaredMarks(declared);
  const value = withMarks(given, marks);
  const result = declared.constraint ? conform(value, declared.constraint) : value;
  if (!(result instanceof ConversionError)) return withMarks(result, marks);
  // A path or a message can hold a key of the secret.
  const where = result.path.length > 0 ? `at ${formatPath(result.path)}, ` : "";
  const why = deepMarks(value) ? "" : `: ${where}${result.message}`;
  return fail(`Invalid value for ${what}`, `The value does not fit the declared type${why}.`, range);
}

/** Makes a given value, or the lack of one, into what `var.NAME` gives. */
export function finishVariable(variable: Variable, given: Value | undefined, range = variable.range): Value {
  const { name, nullable } = variable;
  const value = given === undefined || (given.kind === "null" && !nullable) ? variable.default : given;
  if (value === undefined && given)
    fail("Required variable not set", `The variable "${name}" must not be null.`, range);
  if (value === undefined) {
    const detail = `The variable "${name}" has no default. Give it a value with -var, -var-file or TF_VAR_${name}.`;
    fail("No value for required variable", detail, range);
  }
  if (!variable.ephemeral && deepMarks(value) & EPHEMERAL) {
    fail("Ephemeral value not allowed", `To take this value, the variable "${name}" needs ephemeral = true.`, range);
  }
  return conformed(value, variable, "input variable", range);
}

export function validateVariable(module: ModuleInstance, node: ConfigNode, value: Value): Promise<void> {
  return enforce(module, node.kind === "variable" ? node.variable.validations : [], {
    node,
    address: within(module.text, node.name),
    summary: "Invalid value for variable",
    bindings: { ...SINGLE, own: { node, value } },
  });
}

function anyValue(variable: Variable): Settled {
  const unknown = unknownValue(variable.constraint && withoutOptional(variable.constraint.type));
  return { value: withMarks(unknown, declaredMarks(variable)), faults: NO_FAULTS };
}

async function givenValue(module: ModuleInstance, variable: Variable): Promise<Settled> {
  const { parent, world } = module;
  const isUnset = !parent && world.unsetIsUnknown && !variable.default && !world.context.variables.origin(variable);
  if (!parent && (world.abstract || isUnset)) return anyValue(variable);
  if (!parent) return { value: await world.context.variables.value(variable), faults: NO_FAULTS };
  const argument = module.node.call?.arguments.get(variable.name);
  if (!argument && !variable.default) {
    const detail = `The variable "${variable.name}" has no default. Set it in the module block.`;
    fail("No value for required variable", detail, module.node.call?.range);
  }
  if (!argument) return { value: finishVariable(variable, undefined), faults: NO_FAULTS };
  const { value, faults } = await parent.evaluate(argument, module.instance);
  return { value: finishVariable(variable, value, argument.range), faults };
}

export async function variableValue(module: ModuleInstance, node: ConfigNode, variable: Variable): Promise<Settled> {
  const settled = await givenValue(module, variable);
  const { context, checks } = module.world;
  if (variable.sensitive || variable.ephemeral) context.secrets.learn(settled.value);
  const validates = checks && variable.validations.length > 0 && settled.faults.length === 0;
  if (validates && !context.cycles.validatedLast.has(node)) await validateVariable(module, node, settled.value);
  // A block is checked for any value: one that a count of zero guards may well fail on the value given.
  return module.world.abstract && settled.faults.length === 0 ? anyValue(variable) : settled;
}

export async function outputValue(module: ModuleInstance, node: ConfigNode, output: Output): Promise<Settled> {
  if (output.preconditions.length > 0) {
    const address = within(module.text, node.name);
    await enforce(module, output.preconditions, { node, address, summary: "Module output value precondition failed" });
  }
  const { value, faults } = await module.evaluate(output.value);
  const marks = deepMarks(value);
  if (marks & EPHEMERAL && !output.ephemeral) {
    const advice = module.parent ? "Set ephemeral = true on it." : "State would keep it, so a root output cannot.";
    fail("Output does not allow ephemeral value", `This output holds an ephemeral value. ${advice}`, output.range);
  }
  if (marks & SENSITIVE && !output.sensitive && !module.parent) {
    const detail = "This output holds a sensitive value. Set sensitive = true on it to confirm that it is meant to.";
    fail("Output refers to sensitive values", detail, output.range);
  }
  return { value: conformed(value, output, "output", output.range), faults };
}
