// Works out a call's `source` and `version`, which may use variables and so differ at each place in the tree.
import type { Diagnostics } from "../../base/diagnostic.js";
import type { Expression } from "../../hcl/ast.js";
import type { Scope } from "../../lang/context.js";
import { evaluate, evaluateConstant } from "../../lang/evaluate.js";
import { ConversionError, convert } from "../../values/convert.js";
import { STRING } from "../../values/types.js";
import { checkConstraints } from "../blocks/arguments.js";
import type { WrittenCall } from "../blocks/calls.js";
import type { ModuleCall } from "../model.js";
import { holdsCredentials, parseModuleSource, withoutCredentials, type ModuleSource } from "./module-source.js";

/** `source` is undefined when it cannot be worked out. */
type ResolvedCall = Readonly<{ call: ModuleCall; source?: ModuleSource }>;

export function evaluateText(
  expression: Expression | undefined,
  scope: Scope | undefined,
  found: Diagnostics,
): string | undefined {
  if (!expression) return undefined;
  const before = found.errorCount;
  const value = convert(scope ? evaluate(expression, scope, found) : evaluateConstant(expression, found), STRING);
  if (found.errorCount > before) return undefined;
  if (!(value instanceof ConversionError) && value.marks === 0) {
    if (value.kind === "string") return value.value;
    if (value.kind === "null") return undefined;
  }
  const detail = "A source or a version must be a string that is known, and not sensitive or ephemeral.";
  found.invalid("Unsuitable value type", detail, expression.range);
  return undefined;
}

/** Without a scope, both must be constants. */
export function resolveCall(
  written: WrittenCall,
  scope: Scope | undefined,
  defaultHost: string,
  found: Diagnostics,
): ResolvedCall {
  const text = evaluateText(written.source, scope, found) ?? "";
  const version = evaluateText(written.version, scope, found);
  const source = parseModuleSource(text, defaultHost);
  if (written.source && !source && !found.hasErrors) {
    const detail =
      `"${withoutCredentials(text)}" is neither a local path, a registry address nor a URL. ` +
      'A local path starts with "./" or "../", and a subdirectory stays inside its package.';
    found.invalid(
      "Invalid module source address",
      detail,
      holdsCredentials(text) ? written.range : written.source.range,
    );
  }
  const hasVersion = written.version && version !== undefined && checkConstraints(version, written.version, found);
  if (hasVersion && source && source.kind !== "registry") {
    const detail =
      "Only a module from a registry has versions. Remove this argument; for git, use ?ref= in the source.";
    found.invalid("Invalid version constraint", detail, written.version?.range);
  }
  return { call: { ...written, source: text, version }, source };
}
