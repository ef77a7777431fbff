// What the user is told, and asked, when a provider does not act where its objects are, or cannot be shown to.
import { formatKey, formatModulePath, within } from "../../addresses/instance.js";
import { formatProvider, providerType, type ProviderAddress } from "../../addresses/provider.js";
import { problem, withNext, type Diagnostic } from "../../base/diagnostic.js";
import { describePlace, encloses, type SourceRange } from "../../base/source.js";
import { listSome, quoteWord } from "../../base/wording.js";
import type { Variable } from "../../config/model.js";
import { generatedType } from "../../hcl/body.js";
import type { ConfigGraph, ConfigNode, ProviderDeclaration } from "../../references/graph.js";
import type { CallContext } from "../context.js";
import type { Origin, ProviderInputs } from "./inputs.js";
import type { ScopeVerdict } from "./verdict.js";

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

type Mismatch = Extract<ScopeVerdict, { kind: "mismatch" }>;

/** The root variables that the text in a range of a provider block is made from. */
export function variablesBehind(graph: ConfigGraph, provider: ConfigNode, setting: SourceRange): Variable[] {
  const inside = graph.hops(provider).filter(({ range }) => range && encloses(setting, range));
  const reached = new Set(inside.map(({ to }) => to));
  for (const node of reached) for (const { to, role } of graph.hops(node)) if (role === "value") reached.add(to);
  return [...reached].flatMap((node) => (node.kind === "variable" && !node.module.parent ? node.variable : []));
}

/** Where a top-level argument or block is written, if it is. */
export function rangeOfSetting(declared: ProviderDeclaration, name: string): SourceRange | undefined {
  const { attributes, blocks } = declared.block.body.survey();
  const block = blocks.find((block) => generatedType(block) === name);
  return attributes.get(name)?.range ?? block?.extent;
}

/** Where a setting is written, and the variables that it comes from. */
function settingOrigin({ graph, variables }: CallContext, address: ProviderAddress, path: string): string | undefined {
  const declared = graph.providerDeclaration(address);
  const range = declared && rangeOfSetting(declared, path.split(".")[0] ?? path);
  if (!range) return undefined;
  const from = variablesBehind(graph, declared.node, range).map(
    (variable) => `var.${variable.name} (${variables.origin(variable) ?? "not set, so it has its default"})`,
  );
  return `the setting ${path} at ${describePlace(range)}${from.length > 0 ? `, from ${from.join(", ")}` : ""}`;
}

function origins(context: CallContext, address: ProviderAddress, verdict: Mismatch): string[] {
  const names = [...new Set(verdict.settings.map((path) => path.split(".")[0] ?? path))];
  const written = names.flatMap((name) => settingOrigin(context, address, name) ?? []);
  const all = [...written, ...verdict.environment.map((name) => `the environment variable ${name}`)];
  return all.length > 0 ? all : [`the default sign-in, since none of these is set: ${verdict.settings.join(", ")}`];
}

export function describeMismatch(context: CallContext, address: ProviderAddress, verdict: Mismatch): Diagnostic {
  const { dimension, recorded, signedIn, keys, follow } = verdict;
  const declared = context.graph.providerDeclaration(address);
  const following =
    follow && !context.policy.followState ? `, or add -follow-state to work in the recorded ${dimension}` : "";
  const detail = [
    `${formatProvider(address)} is not signed in to the ${dimension} that state records.`,
    `  In state:     ${context.secrets.text(recorded)}\n  Signed in to: ${context.secrets.text(signedIn)}`,
    `The sign-in comes from:\n${listSome(origins(context, address, verdict))}`,
    `Going on could forget these objects while they are alive, or delete others of the same name:\n${listSome(keys)}`,
    `Correct the sign-in and run again${following}.`,
  ];
  return problem("wrong-scope", "Provider is signed in to the wrong scope", detail.join("\n\n"), declared?.block.range);
}

export function describeMissingBlock(address: ProviderAddress, keys: readonly string[]): Diagnostic {
  const detail =
    `The block of ${formatProvider(address)} is gone, and nothing shows that the environment signs in ` +
    `where it did. Put the block back until these objects are deleted:\n${listSome(keys)}`;
  return problem("provider-block-missing", "Provider configuration not present", detail);
}

export function describeConflict(key: string, conflict: string): Diagnostic {
  const detail =
    `The provider found an object by the name of ${key}, but it is not the one in state: ${conflict}\n\n` +
    "The sign-in may be wrong, or someone made the object anew.";
  const conflicting = { ...problem("other-object", "Another object has this name", detail), address: key };
  return withNext(conflicting, "If it was made anew, forget the old one before you import it", "state", "rm", key);
}
