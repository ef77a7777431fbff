// Input variables and outputs: defaults, type constraints, marks and conditions.
import { within } from "../addresses/instance.js";
import { fail } from "../base/diagnostic.js";
import { NO_ERRORS } from "../base/errors.js";
import type { SourceRange } from "../base/source.js";
import type { Output, Variable } from "../config/model.js";
import { conform } from "../lang/type-constraint.js";
import type { ConfigNode } from "../references/graph.js";
import { ConversionError } from "../values/convert.js";
import { deepMarks, withMarks } from "../values/marks.js";
import { formatPath } from "../values/path.js";
import { withoutOptional } from "../values/type-operations.js";
import { EPHEMERAL, SENSITIVE, unknownValue, type Marks, type Value } from "../values/value.js";
import { enforce } from "./conditions.js";
import { SINGLE } from "./instances/expansion.js";
import type { ModuleInstance } from "./module-instance.js";
import type { Evaluated } from "./resource-values.js";

export function declaredMarks({ sensitive, ephemeral }: Variable | Output): Marks {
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
  return fail(
    "invalid-variable",
    `Invalid value for ${what}`,
    `The value does not fit the declared type${why}.`,
    range,
  );
}

/** Makes a given value, or the lack of one, into what `var.NAME` gives. */
export function finishVariable(variable: Variable, given: Value | undefined, range = variable.range): Value {
  const { name, nullable } = variable;
  const value = given === undefined || (given.kind === "null" && !nullable) ? variable.default : given;
  if (value === undefined && given)
    fail("variable-missing", "Required variable not set", `The variable "${name}" must not be null.`, range);
  if (value === undefined) {
    const detail = `The variable "${name}" has no default. Give it a value with -var, -var-file or TF_VAR_${name}.`;
    fail("variable-missing", "No value for required variable", detail, range);
  }
  if (!variable.ephemeral && deepMarks(value) & EPHEMERAL) {
    fail(
      "secret-not-allowed",
      "Ephemeral value not allowed",
      `To take this value, the variable "${name}" needs ephemeral = true.`,
      range,
    );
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

function anyValue(variable: Variable): Evaluated {
  const unknown = unknownValue(variable.constraint && withoutOptional(variable.constraint.type));
  return { value: withMarks(unknown, declaredMarks(variable)), errors: NO_ERRORS };
}

async function givenValue(module: ModuleInstance, variable: Variable): Promise<Evaluated> {
  const { parent, resources } = module;
  const isUnset =
    !parent && resources.unsetIsUnknown && !variable.default && !resources.context.variables.origin(variable);
  if (!parent && (resources.abstract || isUnset)) return anyValue(variable);
  if (!parent) return { value: await resources.context.variables.value(variable), errors: NO_ERRORS };
  const argument = module.node.call?.arguments.get(variable.name);
  if (!argument && !variable.default) {
    const detail = `The variable "${variable.name}" has no default. Set it in the module block.`;
    fail("variable-missing", "No value for required variable", detail, module.node.call?.range);
  }
  if (!argument) return { value: finishVariable(variable, undefined), errors: NO_ERRORS };
  const { value, errors } = await parent.evaluate(argument, module.instance);
  return { value: finishVariable(variable, value, argument.range), errors };
}

export async function variableValue(module: ModuleInstance, node: ConfigNode, variable: Variable): Promise<Evaluated> {
  const evaluated = await givenValue(module, variable);
  const { context, checks } = module.resources;
  if (variable.sensitive || variable.ephemeral) context.secrets.learn(evaluated.value);
  const validates = checks && variable.validations.length > 0 && evaluated.errors.length === 0;
  if (validates && !context.graph.cycles.validatedLast.has(node)) await validateVariable(module, node, evaluated.value);
  // A block is checked for any value: one that a count of zero guards may well fail on the value given.
  return module.resources.abstract && evaluated.errors.length === 0 ? anyValue(variable) : evaluated;
}

export async function outputValue(module: ModuleInstance, node: ConfigNode, output: Output): Promise<Evaluated> {
  if (output.ephemeral && !module.parent) {
    const detail = "State would keep it, so an output of the root module cannot be ephemeral.";
    fail("secret-not-allowed", "Invalid output configuration", detail, output.range);
  }
  if (output.preconditions.length > 0) {
    const address = within(module.text, node.name);
    await enforce(module, output.preconditions, { node, address, summary: "Module output value precondition failed" });
  }
  const { value, errors } = await module.evaluate(output.overridden?.(module.address) ?? output.value);
  const marks = deepMarks(value);
  if (marks & EPHEMERAL && !output.ephemeral) {
    const advice = module.parent ? "Set ephemeral = true on it." : "State would keep it, so a root output cannot.";
    fail(
      "secret-not-allowed",
      "Output does not allow ephemeral value",
      `This output holds an ephemeral value. ${advice}`,
      output.range,
    );
  }
  if (marks & SENSITIVE && !output.sensitive && !module.parent) {
    const detail = "This output holds a sensitive value. Set sensitive = true on it to confirm that it is meant to.";
    fail("secret-not-allowed", "Output refers to sensitive values", detail, output.range);
  }
  return { value: conformed(value, output, "output", output.range), errors };
}
