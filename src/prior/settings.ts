// A provider's block over prior values, without the settings that reads and deletes can do without.
import { existsSync } from "node:fs";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { problem, raise, withNext } from "../base/diagnostic.js";
import { NO_ERRORS } from "../base/errors.js";
import { encloses, type SourceRange } from "../base/source.js";
import { storedValue } from "../clients/records.js";
import { rangeOfSetting, variablesBehind } from "../clients/scope/messages.js";
import { pathOn, settingTexts } from "../clients/scope/settings.js";
import { connectionFileOf, endpointSettings, writesFile, writtenFile } from "../clouds/rules/knowledge.js";
import { isUnneeded, mayNameFile, roleOf } from "../clouds/rules/settings.js";
import type { ModuleInstance } from "../evaluate/module-instance.js";
import { endpointsIn, evaluateSettings } from "../evaluate/provider-settings.js";
import type { EvalContext, Evaluated } from "../evaluate/resource-values.js";
import type { Body } from "../hcl/body.js";
import { asKeyword, asPlainString, nativeForm } from "../hcl/static.js";
import { keyOf } from "../state/state.js";
import { isWhollyKnown, unknownAsNull, walk } from "../values/inspect.js";
import { emptyValue, type BlockSchema } from "../values/schema.js";
import { entryOf, isMapping, isSequence, type Value } from "../values/value.js";
import type { StateIndex } from "./state-index.js";

/** `unset` are the settings that say where, and that were left out since their resource is yet to be made. */
export type PriorSettings = Evaluated & Readonly<{ unset?: readonly string[] }>;

const canGoWithout = (schema: BlockSchema, name: string): boolean =>
  isUnneeded(name) && !schema.attributes.get(name)?.required;

/** The settings that are not worth asking the user for a variable. */
function notWorthAsking(context: EvalContext, address: ProviderAddress, schema: BlockSchema): Set<string> {
  const declared = context.graph.providerDeclaration(address);
  const names = [...schema.type.attributes.keys()].filter((name) => {
    const range = declared && canGoWithout(schema, name) && rangeOfSetting(declared, name);
    const variables = range ? variablesBehind(context.graph, declared.node, range) : [];
    return variables.some((variable) => !variable.default && !context.variables.origin(variable));
  });
  return new Set(names);
}

/** A collection keeps the elements that are known, such as the other tags. */
function knownPart(value: Value): Value {
  const isKept = ({ kind }: Value): boolean => kind !== "unknown";
  if (isSequence(value) && value.kind !== "tuple")
    return { ...value, items: value.items.filter(isKept).map(knownPart) };
  if (!isMapping(value)) return unknownAsNull(value);
  const entries = [...value.entries].filter(([, part]) => value.kind === "object" || isKept(part));
  return { ...value, entries: new Map(entries.map(([name, part]) => [name, knownPart(part)])) };
}

function unknownPaths(value: Value, name: string): string[] {
  const paths: string[] = [];
  walk(value, ({ kind }, path) => {
    if (kind === "unknown") paths.push([name, ...path.filter((step) => typeof step === "string")].join("."));
  });
  return paths;
}

/**
 * In a plan that `builds`, a setting may come from a resource that is yet to be made. The objects in state were made
 * without it, so they are read without it. That never holds for the endpoint, which would fall back on a default.
 */
function withoutUnknown(
  address: ProviderAddress,
  schema: BlockSchema,
  evaluated: Evaluated,
  builds: boolean,
): PriorSettings {
  const { value, errors } = evaluated;
  if (!isMapping(value) || isWhollyKnown(value) || !endpointsIn(address, value).every(isWhollyKnown)) return evaluated;
  const awaitsResource = builds && errors.every(({ code }) => code === "provider-settings-unknown");
  const holdsEndpoint = (name: string): boolean => endpointSettings(address.source).some(([top]) => top === name);
  const entries = new Map(value.entries);
  const unset: string[] = [];
  for (const [name, part] of value.entries) {
    if (isWhollyKnown(part)) continue;
    const isNeeded = !canGoWithout(schema, name);
    const paths = isNeeded ? unknownPaths(part, name) : [];
    const findsServer = paths.some((path) => connectionFileOf(address.source)?.selectedBy.test(path));
    if (isNeeded && (!awaitsResource || findsServer || schema.attributes.get(name)?.required)) return evaluated;
    unset.push(...paths.filter((path) => roleOf(path) === "place"));
    const goesWhole = part.kind === "unknown" || (isNeeded && schema.blocks.has(name) && !holdsEndpoint(name));
    entries.set(name, (goesWhole ? entryOf(emptyValue(schema), name) : undefined) ?? knownPart(part));
  }
  return { value: { ...value, entries }, errors: NO_ERRORS, unset };
}

export async function evaluatePriorSettings(
  root: ModuleInstance,
  address: ProviderAddress,
  builds: boolean,
): Promise<PriorSettings> {
  const { context } = root.resources;
  const { settings: schema } = await context.schemas.provider(address.source);
  const omitted = builds ? undefined : notWorthAsking(context, address, schema);
  return withoutUnknown(address, schema, await evaluateSettings(root, address, omitted), builds);
}

/** Where the setting at a path is written: in a block, or as an item of an object. */
function rangesOf(body: Body, [name = "", inner]: readonly string[], hasFile: boolean): SourceRange[] {
  const { attributes, blocks } = body.survey();
  const attribute = attributes.get(name);
  if (inner === undefined) return attribute ? [attribute.range] : [];
  if (!attribute) {
    return blocks.flatMap((block) =>
      block.type === name ? (block.body.survey().attributes.get(inner)?.range ?? []) : [],
    );
  }
  const object = nativeForm(attribute.expression);
  if (object.kind === "object") {
    return object.items.flatMap(({ key, value }) =>
      (asKeyword(key) ?? asPlainString(key)) === inner ? value.range : [],
    );
  }
  // An object from elsewhere may rightly name its server by a file.
  return hasFile ? [] : [attribute.range];
}

/** An endpoint that is taken from a resource and comes out empty would send the provider to its default one. */
export function hasLostItsEndpoint({ graph }: EvalContext, address: ProviderAddress, settings: Value): boolean {
  const declared = graph.providerDeclaration(address);
  if (!declared || endpointsIn(address, settings).length > 0) return false;
  const hasFile = (connectionFileOf(address.source)?.paths(settings, {}).length ?? 0) > 0;
  const ranges = endpointSettings(address.source).flatMap((path) => rangesOf(declared.block.body, path, hasFile));
  return graph.hops(declared.node).some(({ to, range }) => {
    const inEndpoint = range !== undefined && ranges.some((setting) => encloses(setting, range));
    return inEndpoint && (to.kind === "resource" || graph.needs.of(to).length > 0);
  });
}

/** A fresh checkout lacks the files that a stack writes. A provider that names one would fail obscurely, or use a default server. */
export async function requireWrittenFiles(
  { schemas, graph, functions: machine }: EvalContext,
  index: StateIndex,
  address: ProviderAddress,
  settings: Value,
): Promise<void> {
  const named = [...settingTexts(settings, (await schemas.provider(address.source)).settings)];
  const paths = named.flatMap(([name, texts]) =>
    mayNameFile(name) ? texts.map(({ text }) => pathOn(machine, text)) : [],
  );
  const missing = paths.filter((path) => !existsSync(path));
  if (missing.length === 0) return;
  for (const object of index.objects) {
    const { type, mode } = object.address;
    const file = mode === "managed" && writesFile(type) ? writtenFile(type, storedValue(object)) : undefined;
    if (!file || !missing.includes(pathOn(machine, file.path))) continue;
    const key = keyOf(object);
    const detail = `${formatProvider(address)} reads the file that ${key} writes, and this machine does not have it.`;
    const range = graph.providerDeclaration(address)?.block.range;
    const error = problem("provider-settings-unknown", "A file that the provider needs is missing", detail, range);
    raise(withNext(error, "To write it again", "apply", `-target=${key}`));
  }
}
