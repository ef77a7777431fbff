import { formatInstance, formatModule, type InstanceAddress } from "../../addresses/instance.js";
import type { ProviderAddress } from "../../addresses/provider.js";
import { getOrCreate } from "../../base/maps.js";
import { COMPATIBLE_VERSION } from "../../base/version.js";
import { keyOf, type CheckResult, type StoredObject, type StoredOutput } from "../../state/state.js";
import { parseJson, writeJson } from "../../values/json-text.js";
import { sortedByKey } from "../../values/text.js";
import type { Value } from "../../values/value.js";
import { objectsInOrder, type DecodedState } from "../state.js";
import { each, jsonLine, whole, type Streamed, type StreamedFields } from "./pieces.js";
import { knownJson, mapJson, sensitiveMask, typeJson, unlessEmpty, type JsonFields } from "./values.js";

export function addressFields(address: InstanceAddress, provider: ProviderAddress): JsonFields {
  const { mode, type, name, key } = address;
  return { address: formatInstance(address), mode, type, name, index: key, provider_name: provider.source };
}

type ModuleTree<T> = { readonly address?: string; readonly items: T[]; readonly children: Map<string, ModuleTree<T>> };

/** Sorts items that are in address order into `resources` and `child_modules`. */
export function moduleTreeJson<T extends Readonly<{ address: InstanceAddress }>>(
  items: readonly T[],
  convert: (item: T) => JsonFields,
): Streamed {
  const root: ModuleTree<T> = { items: [], children: new Map() };
  for (const item of items) {
    let tree = root;
    for (const depth of item.address.module.keys()) {
      const address = formatModule(item.address.module.slice(0, depth + 1));
      tree = getOrCreate(tree.children, address, () => ({ address, items: [], children: new Map() }));
    }
    tree.items.push(item);
  }
  const treeJson = (tree: ModuleTree<T>): Streamed => ({
    resources: tree.items.length > 0 ? each(tree.items, (item) => whole(convert(item))) : undefined,
    address: tree.address,
    child_modules: tree.children.size > 0 ? each(tree.children.values(), treeJson) : undefined,
  });
  return treeJson(root);
}

function objectJson(object: StoredObject, value: Value | undefined): JsonFields {
  return {
    ...addressFields(object.address, object.provider),
    schema_version: object.schemaVersion,
    values: value ? knownJson(value) : parseJson(object.attributes ?? "{}"),
    sensitive_values: value ? sensitiveMask(value) : {},
    depends_on: unlessEmpty(object.dependencies),
    tainted: object.tainted || undefined,
    deposed_key: object.deposed,
  };
}

export function outputJson({ value, sensitive, deprecated }: StoredOutput): JsonFields {
  return { sensitive, deprecated, type: typeJson(value.type), value: knownJson(value) };
}

const MODULE_PART = /^(?:module\.[^.[]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?\.)*/;

function splitModule(address: string): { module?: string; local: string } {
  const prefix = MODULE_PART.exec(address)?.[0] ?? "";
  return { module: prefix.slice(0, -1) || undefined, local: address.slice(prefix.length) };
}

function checkJson({ kind, configAddress, status, objects }: CheckResult): JsonFields {
  const { module, local } = splitModule(configAddress);
  const names = local.split(".");
  const resource = kind === "resource" ? { mode: names.length > 2 ? names[0] : "managed", type: names.at(-2) } : {};
  const instances = objects.map((object) => {
    const place = splitModule(object.address);
    const key = /\[(\d+|".*")\]$/s.exec(place.local)?.[1];
    return {
      address: { to_display: object.address, module: place.module, instance_key: key && keyJson(key) },
      status: object.status,
      problems: unlessEmpty(object.failures.map((message) => ({ message }))),
    };
  });
  const address = { kind: kind === "output" ? "output_value" : kind, ...resource, name: names.at(-1), module };
  return { address: { ...address, to_display: configAddress }, status, instances: unlessEmpty(instances) };
}

/** An address quotes a key as JSON does, but for doubled template signs and eight-digit escapes. */
function keyJson(key: string): ReturnType<typeof parseJson> {
  const asJson = key.replace(/\\U(\w{8})|\\.|([$%])\2(?=\{)/g, (all, digits?: string, sign?: string) =>
    digits ? String.fromCodePoint(parseInt(digits, 16)) : (sign ?? all),
  );
  return parseJson(asJson);
}

export function checksJson(checks: readonly CheckResult[] | undefined): JsonFields[] | undefined {
  return unlessEmpty(checks?.map(checkJson) ?? []);
}

export function stateFields({ state, values }: Pick<DecodedState, "state" | "values">): StreamedFields {
  if (state.objects.size + state.outputs.size === 0) return { format_version: "1.0" };
  return {
    format_version: "1.0",
    terraform_version: COMPATIBLE_VERSION,
    values: {
      outputs: unlessEmpty(mapJson(sortedByKey(state.outputs), outputJson)),
      root_module: moduleTreeJson(objectsInOrder(state), (object) => objectJson(object, values.get(keyOf(object)))),
    },
    checks: checksJson(state.checks),
  };
}

/** `show -json` of a state. Like the state itself, it holds sensitive values. */
export function stateJson(decoded: Pick<DecodedState, "state" | "values"> | undefined): Iterable<string> {
  return jsonLine(decoded ? stateFields(decoded) : { format_version: "1.0" });
}

/** `output -json` */
export function outputsJson(outputs: ReadonlyMap<string, StoredOutput>): string {
  const document = writeJson(mapJson(sortedByKey(outputs), outputJson));
  // Parsed again, so that the types are indented too.
  return `${writeJson(parseJson(document), "  ")}\n`;
}

/** `output -json NAME` */
export function valueJson(value: Value): string {
  return `${writeJson(knownJson(value) ?? null)}\n`;
}

/** `state show -json`, as in Terraform. It holds sensitive values. */
export function storedObjectJson(
  object: StoredObject | undefined,
  values: DecodedState["values"] | undefined,
  diagnostics: readonly JsonFields[],
): string {
  return `${writeJson({ format_version: "1.0", resource: object && objectJson(object, values?.get(keyOf(object))), diagnostics }, "  ")}\n`;
}
