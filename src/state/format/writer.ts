import { compareKeys, formatModule, formatResource, type ModuleAddress } from "../../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { memoised } from "../../base/maps.js";
import { quoteJson, sortedObjectJson } from "../../values/json-text.js";
import { typeToJson, valueToJson } from "../../values/json.js";
import { compareText } from "../../values/text.js";
import { DYNAMIC } from "../../values/types.js";
import type { Path, PathStep } from "../../values/value.js";
import type { CheckedObject, CheckResult, State, StoredObject, StoredOutput, UnknownFields } from "../state.js";
import { storable } from "../storable.js";

const moduleText = memoised<ModuleAddress, string>(formatModule);
const providerJson = memoised<ProviderAddress, string>((provider) => quoteJson(formatProvider(provider)));
const configurationJson = memoised<ProviderAddress, string>((provider) =>
  providerJson({ ...provider, key: undefined }),
);
const dependenciesJson = memoised<readonly string[], string>((names) =>
  [...names].sort(compareText).map(quoteJson).join(","),
);
const pathJson = (path: Path): string => `[${path.map(stepJson).join(",")}]`;
const pathsJson = memoised<readonly Path[], string>((paths) => paths.map(pathJson).join(","));

function stepJson(step: PathStep): string {
  return typeof step === "string"
    ? `{"type":"get_attr","value":${quoteJson(step)}}`
    : `{"type":"index","value":${valueToJson(step.key, DYNAMIC)}}`;
}

export function unknownJson(fields: UnknownFields | undefined, except?: string): string {
  let text = "";
  if (fields) for (const [name, value] of fields) if (name !== except) text += `,${quoteJson(name)}:${value}`;
  return text;
}

function instanceJson(object: StoredObject, withProvider: boolean): string {
  const { key } = object.address;
  const { identity } = object;
  let text = "{";
  if (key !== undefined) text += `"index_key":${typeof key === "number" ? key : quoteJson(key)},`;
  if (object.tainted) text += '"status":"tainted",';
  if (object.deposed) text += `"deposed":${quoteJson(object.deposed)},`;
  if (withProvider) text += `"provider":${providerJson(object.provider)},`;
  text += `"schema_version":${object.schemaVersion}`;
  if (object.attributes !== undefined) text += `,"attributes":${object.attributes}`;
  else if (object.attributesFlat)
    text += `,"attributes_flat":${sortedObjectJson(Object.entries(object.attributesFlat), quoteJson)}`;
  text += `,"sensitive_attributes":[${object.sensitivePaths.length > 0 ? pathsJson(object.sensitivePaths) : ""}]`;
  if (identity) text += `,"identity_schema_version":${identity.schemaVersion},"identity":${identity.json}`;
  if (object.private) text += `,"private":${JSON.stringify(object.private)}`;
  if (object.dependencies.length > 0) text += `,"dependencies":[${dependenciesJson(object.dependencies)}]`;
  if (object.createBeforeDestroy) text += ',"create_before_destroy":true';
  if (object.skipDestroy) text += ',"skip_destroy":true';
  if (object.deleteFailed) text += ',"rewild_delete_failed":true';
  return `${text}${unknownJson(object.unknownFields, identity && "identity_schema_version")}}`;
}

/** Whether two objects at one address say the same. The order of sensitive paths means nothing. */
export function sameObject(a: StoredObject, b: StoredObject): boolean {
  if (a === b) return true;
  if (a.attributes !== b.attributes) return false;
  const rest = (object: StoredObject): string =>
    instanceJson({ ...object, attributes: object.attributes && "", sensitivePaths: [] }, true) +
    object.sensitivePaths.map(pathJson).sort().join();
  return rest(a) === rest(b);
}

function compareResources(a: StoredObject, b: StoredObject): number {
  const [left, right] = [a.address, b.address];
  return (
    (left.module === right.module ? 0 : compareText(moduleText(left.module), moduleText(right.module))) ||
    (left.mode === right.mode ? 0 : compareText(left.mode, right.mode)) ||
    (left.type === right.type ? 0 : compareText(left.type, right.type)) ||
    (left.name === right.name ? 0 : compareText(left.name, right.name)) ||
    // Half-way through a change of provider a resource gets an entry for each, which the stock engines read as one.
    (a.provider === b.provider ? 0 : compareText(configurationJson(a.provider), configurationJson(b.provider)))
  );
}

function compareObjects(a: StoredObject, b: StoredObject): number {
  return (
    compareResources(a, b) || compareKeys(a.address.key, b.address.key) || compareText(a.deposed ?? "", b.deposed ?? "")
  );
}

/** The `resources` list, in pieces. */
export function resourcesJson(objects: Iterable<StoredObject>, resourceFields?: State["resourceFields"]): string[] {
  const sorted = [...objects].sort(compareObjects);
  const pieces = ["["];
  let start = 0;
  for (const [index, last] of sorted.entries()) {
    const next = sorted[index + 1];
    if (next && compareResources(last, next) === 0) continue;
    const instances = sorted.slice(start, index + 1);
    const { module, mode, type, name } = last.address;
    const keyed = instances.some(({ provider }) => provider.key !== undefined);
    pieces.push(
      `${start > 0 ? "," : ""}{${module.length > 0 ? `"module":${quoteJson(moduleText(module))},` : ""}` +
        `"mode":"${mode}","type":${quoteJson(type)},"name":${quoteJson(name)}` +
        `${keyed ? "" : `,"provider":${providerJson(last.provider)}`},"instances":[`,
    );
    for (const object of instances) pieces.push(instanceJson(object, keyed) + (object === last ? "" : ","));
    pieces.push(`]${unknownJson(resourceFields?.get(formatResource(last.address)))}}`);
    start = index + 1;
  }
  pieces.push("]");
  return pieces;
}

const outputJson = memoised<StoredOutput, string>(
  ({ value, sensitive, deprecated, unknownFields }) =>
    `{"value":${valueToJson(storable(value), value.type)},"type":${typeToJson(value.type)}` +
    `${sensitive ? ',"sensitive":true' : ""}${deprecated ? `,"deprecated":${quoteJson(deprecated)}` : ""}` +
    `${unknownJson(unknownFields)}}`,
);

export function outputsJson(outputs: ReadonlyMap<string, StoredOutput>): string {
  return sortedObjectJson(outputs, outputJson);
}

function checkedObjectJson({ address, status, failures, unknownFields }: CheckedObject): string {
  const messages = failures.length > 0 ? `,"failure_messages":[${failures.map(quoteJson).join(",")}]` : "";
  return `{"object_addr":${quoteJson(address)},"status":"${status}"${messages}${unknownJson(unknownFields)}}`;
}

const checkJson = memoised<CheckResult, string>(({ kind, configAddress, status, objects, unknownFields }) => {
  const list = objects.length > 0 ? `[${objects.map(checkedObjectJson).sort().join(",")}]` : "null";
  return (
    `{"object_kind":${quoteJson(kind)},"config_addr":${quoteJson(configAddress)},"status":"${status}",` +
    `"objects":${list}${unknownJson(unknownFields)}}`
  );
});

/** Sorted, because the stock engines write these in no fixed order and a new order is no change. */
export function checksJson(checks: readonly CheckResult[] | undefined): string {
  return checks?.length ? `[${checks.map(checkJson).sort().join(",")}]` : "null";
}
