// What the user is told, and asked, when nothing shows that a provider acts where its objects are.
import { formatKey, formatModulePath, within } from "../../addresses/instance.js";
import { formatProvider, providerType, type ProviderAddress } from "../../addresses/provider.js";
import { problem, type Diagnostic } from "../../base/diagnostic.js";
import { listSome, quoteWord } from "../../base/wording.js";
import type { CallContext } from "../context.js";
import { settingOrigin } from "./mismatch.js";
import type { Origin, ProviderInputs } from "./inputs.js";

/** As `-accept-scope` names a provider configuration: `postgresql`, or `module.db.postgresql.replica`. */
export function providerName({ module, source, alias, key }: ProviderAddress): string {
  return within(formatModulePath(module), `${providerType(source)}${alias ? `.${alias}` : ""}${formatKey(key)}`);
}

const acceptFlag = (address: ProviderAddress): string => quoteWord(`-accept-scope=${providerName(address)}`);

function describeOrigin(context: CallContext, address: ProviderAddress, { kind, name, isFile }: Origin): string {
  if (kind === "connection") return `the server that its ${name} selects`;
  const input =
    kind === "variable"
      ? `the environment variable ${name}`
      : (settingOrigin(context, address, name) ?? `the setting ${name}`);
  return isFile ? `the file that is named by ${input}` : input;
}

export function describeChanged(
  { context, address }: Readonly<{ context: CallContext; address: ProviderAddress }>,
  changed: readonly string[],
  { places }: ProviderInputs,
  keys: readonly string[],
): Diagnostic {
  const inputs = changed.flatMap(
    (name) =>
      places.get(name)?.origins.map((origin) => describeOrigin(context, address, origin)) ??
      `${name}, which has no value now`,
  );
  const detail = [
    `These inputs of ${formatProvider(address)} are not what its objects were last applied or planned with:\n` +
      listSome([...new Set(inputs)]),
    "No object shows that the place is still the same. Going on could forget these while they are alive, or delete " +
      `others of the same name:\n${listSome(keys)}`,
    `Correct the inputs and run again. If they do lead to the same place, add ${acceptFlag(address)}.`,
  ];
  const range = context.graph.providerDeclaration(address)?.block.range;
  return problem("scope-changed", "Provider may be acting somewhere else", detail.join("\n\n"), range);
}

export function describeMissing(
  context: CallContext,
  address: ProviderAddress,
  why: string,
  keys: readonly string[],
): Diagnostic {
  const detail = [
    `${formatProvider(address)} does not find ${keys.length > 0 ? `these objects:\n${listSome(keys)}` : "an object."}`,
    `It cannot be shown to be looking in the right place: ${why}.`,
    `Check its settings and sign-in. If they are right, so that the objects are really gone, add ${acceptFlag(address)}.`,
  ];
  const range = context.graph.providerDeclaration(address)?.block.range;
  return problem("not-proved", "Cannot prove that an object is gone", detail.join("\n\n"), range);
}
