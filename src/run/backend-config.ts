// Backend settings that come from the command line: `-backend-config` and `-from`.
import type { StateAddress } from "../backends/address.js";
import { conformSettings, invalidSettings, isUnset } from "../backends/settings.js";
import { Diagnostics, fail } from "../base/diagnostic.js";
import { orThrow, rethrow } from "../base/errors.js";
import { decodeFile } from "../config/encoding.js";
import { withoutText } from "../config/inputs.js";
import type { BackendBlock } from "../config/model.js";
import { staticScope } from "../config/static-scope.js";
import { parseExpression, parseFile } from "../hcl/parse.js";
import { decodeBody } from "../lang/decode.js";
import { evaluateConstant } from "../lang/evaluate.js";
import { isWhollyKnown } from "../values/inspect.js";
import { deepMarks } from "../values/marks.js";
import type { BlockSchema } from "../values/schema.js";
import { isMapping, objectValue, stringValue, type Value } from "../values/value.js";
import { readGivenFile } from "./request.js";
import type { BackendChoice } from "./stack-backend.js";
import type { Stack } from "./stack.js";

type Setting = readonly [name: string, value: Value];

export function decodeBackend(
  stack: Stack,
  { body, range }: Pick<BackendBlock, "body"> & Partial<BackendBlock>,
  schema: BlockSchema,
): Value {
  const value = orThrow((found) => decodeBody(body, schema, staticScope(stack.config.root, stack), found));
  if (!isWhollyKnown(value)) invalidSettings("They must be known before the run begins.", range);
  if (deepMarks(value) === 0) return value;
  return fail(
    "invalid-backend",
    "Backend config contains sensitive values",
    "Backend settings are kept in the data directory, so none may be sensitive or ephemeral. " +
      "Give credentials through the environment instead.",
    range,
  );
}

/** Such a file is the usual place for a backend's credentials, so its errors show none of its text. */
async function settingsInFile(stack: Stack, schema: BlockSchema, name: string): Promise<Setting[]> {
  const bytes = await readGivenFile(stack, name, "invalid-backend", "Failed to read the backend's settings");
  try {
    const { body } = orThrow((found) => parseFile(decodeFile(name, bytes, found), found));
    const value = decodeBackend(stack, { body }, schema);
    const { attributes } = body.survey();
    return isMapping(value) ? [...value.entries].filter(([key, item]) => attributes.has(key) || !isUnset(item)) : [];
  } catch (error) {
    return rethrow(error, (cause) => (cause.range?.file.name === name ? withoutText(cause, name) : cause));
  }
}

/** `argument` is `name=value`. */
function settingInArgument(schema: BlockSchema, argument: string): Setting {
  const diagnostics = new Diagnostics();
  const equals = argument.indexOf("=");
  const [name, text] = [argument.slice(0, equals).trim(), argument.slice(equals + 1)];
  const kind = schema.attributes.get(name)?.type.kind ?? "string";
  if (kind === "string" || kind === "number" || kind === "bool") return [name, stringValue(text)];
  const expression = parseExpression({ name: "-backend-config", text }, diagnostics);
  const value = expression && evaluateConstant(expression, diagnostics);
  if (value && !diagnostics.hasErrors) return [name, value];
  return invalidSettings(`The value that -backend-config gives "${name}" is not a constant ${kind}.`);
}

/** Each argument is `name=value` or the path of a file. */
async function settingsGiven(stack: Stack, schema: BlockSchema, backendConfig: readonly string[]): Promise<Setting[]> {
  const given: Setting[] = [];
  for (const argument of backendConfig.filter(Boolean)) {
    if (argument.includes("=")) given.push(settingInArgument(schema, argument));
    else given.push(...(await settingsInFile(stack, schema, argument)));
  }
  return given;
}

/** A later setting wins. */
export async function withBackendConfig(
  stack: Stack,
  type: string,
  written: Value,
  backendConfig: readonly string[],
): Promise<Value> {
  const { schema } = await stack.request.host.loadBackend(type);
  const given = await settingsGiven(stack, schema, backendConfig);
  return conformSettings(type, schema, objectValue([...(isMapping(written) ? written.entries : []), ...given]));
}

function asSettings(texts: StateAddress["settings"]): Setting[] {
  return Object.entries(texts).map(([name, text]) => [
    name,
    typeof text === "string" ? stringValue(text) : objectValue(asSettings(text)),
  ]);
}

/** `-backend-config` adds to the address, and may not send the run elsewhere. */
export async function backendAt(stack: Stack, from: string): Promise<BackendChoice> {
  const { parseStateAddress } = await import("../backends/address.js");
  const { type, workspace, settings, defaults } = parseStateAddress(from);
  const { schema } = await stack.request.host.loadBackend(type);
  const given = await settingsGiven(stack, schema, stack.request.backendConfig ?? []);
  const usual = asSettings(defaults?.(new Set(given.map(([name]) => name)), stack.env) ?? {});
  const all = objectValue([...usual, ...given, ...asSettings(settings)]);
  return { type, settings: conformSettings(type, schema, all), onlyWorkspace: workspace };
}
