// Reads the state of Terraform 0.7 to 0.11. It is written back as format 4, with its attributes still flat.
import { formatResource, type InstanceAddress, type ModuleAddress } from "../../addresses/instance.js";
import { isIdentifier } from "../../hcl/scanner.js";
import { mapChildren } from "../../values/inspect.js";
import { quoteJson } from "../../values/json-text.js";
import { impliedValueFromJson } from "../../values/json.js";
import { partsOf, typesEqual } from "../../values/type-operations.js";
import { isMapping, itemsIn, listValue, mapValue, nullValue, type Value } from "../../values/value.js";
import { keyOf, State, type StoredObject, type StoredOutput } from "../state.js";
import { checked, parseStoredProvider } from "./reader.js";
import type { Scanner } from "./scanner.js";

/** Such as `data.aws_ami.main.0`. A dependency may end in `.*` as well. */
const RESOURCE_KEY = /^(data\.)?([\w-]+)\.([\w-]+)(?:\.(\d{1,15}|\*))?$/;

type Instance = Pick<StoredObject, "tainted" | "schemaVersion" | "attributesFlat" | "private">;
type Resource = {
  at: number;
  key: string;
  provider: string;
  dependsOn: string[];
  primary?: Instance;
  deposed: Instance[];
};

function readInstance(scanner: Scanner): Instance {
  const attributes = new Map<string, string>();
  const meta: string[] = [];
  let [id, tainted, schemaVersion] = ["", false, 0];
  scanner.fields("an instance", (field) => {
    if (field === "id") id = scanner.optionalString("an instance's id");
    else if (field === "tainted") tainted = scanner.boolean(field);
    else if (field === "attributes")
      scanner.fields(field, (name) => attributes.set(name, scanner.optionalString("a flat attribute")));
    else if (field === "meta") {
      scanner.fields(field, (name) => {
        const text = scanner.raw();
        const version = name === "schema_version" ? /^"?(\d{1,9})"?$/.exec(text)?.[1] : undefined;
        if (version) schemaVersion = Number(version);
        else meta.push(`${quoteJson(name)}:${text}`);
      });
    } else scanner.raw();
  });
  if (id && !attributes.get("id")) attributes.set("id", id);
  const rest = meta.length > 0 ? Buffer.from(`{${meta.join()}}`).toString("base64") : undefined;
  return { tainted, schemaVersion, attributesFlat: Object.fromEntries(attributes), private: rest };
}

function readResource(scanner: Scanner, key: string): Resource {
  const resource: Resource = { at: scanner.at, key, provider: "", dependsOn: [], deposed: [] };
  scanner.fields("a resource", (field) => {
    if (field === "provider") resource.provider = scanner.optionalString(field);
    else if (field === "depends_on") resource.dependsOn = scanner.items(field, () => scanner.string("a dependency"));
    else if (field === "primary") resource.primary = scanner.isNull() ? undefined : readInstance(scanner);
    else if (field === "deposed") resource.deposed = scanner.items(field, () => readInstance(scanner));
    else scanner.raw();
  });
  return resource;
}

/** That format had only lists and maps, so OpenTofu gives one wherever the members are alike. */
function asCollections(value: Value): Value {
  const [first, ...others] = partsOf(value.type);
  if (!first || others.some((other) => !typesEqual(other, first))) return value;
  const inner = mapChildren(value, asCollections);
  const [type = first] = partsOf(inner.type);
  return isMapping(inner) ? mapValue(type, inner.entries) : listValue(type, itemsIn(inner));
}

function readOutput(scanner: Scanner): StoredOutput {
  const output: { value: Value; sensitive: boolean } = { value: nullValue(), sensitive: false };
  scanner.fields("an output", (field) => {
    if (field === "value")
      output.value = asCollections(
        checked(scanner, "this is not an output's value", scanner.at, () => impliedValueFromJson(scanner.raw())),
      );
    else if (field === "sensitive") output.sensitive = scanner.boolean(field);
    else scanner.raw();
  });
  return output;
}

function addressOf(key: string, module: ModuleAddress): InstanceAddress | undefined {
  const [, data, type, name = "", index] = RESOURCE_KEY.exec(key) ?? [];
  const mode = data ? "data" : "managed";
  return type ? { module, mode, type, name, key: index && index !== "*" ? Number(index) : undefined } : undefined;
}

function addResources(scanner: Scanner, state: State, names: readonly string[], resources: readonly Resource[]): void {
  const prefix = names.map((name) => `module.${name}.`).join("");
  const module = names.map((name) => ({ name, key: undefined }));
  const nameOf = (key: string): string => {
    const address = addressOf(key, module);
    return address ? formatResource(address) : "";
  };
  const recorded = new Set(resources.map(({ key }) => nameOf(key)));
  for (const { at, key, provider: written, dependsOn, primary, deposed } of resources) {
    const address = addressOf(key, module) ?? scanner.refuse("this is not a valid resource address", at);
    // Before 0.11 a provider was named only for an alias, and without its module.
    const absolute = written.includes("provider.")
      ? written
      : `${prefix}provider.${written || address.type.split("_")[0]}`;
    const provider = checked(scanner, "this is not a valid provider address", at, () => parseStoredProvider(absolute));
    // A dependency on a module is left out: it stands for some of its outputs, and all its resources could close a cycle.
    const needed = new Set(dependsOn.map(nameOf).filter((name) => recorded.has(name) && name !== nameOf(key)));
    const common = {
      address,
      provider,
      dependencies: [...needed].sort(),
      sensitivePaths: [],
      createBeforeDestroy: false,
    };
    const objects: StoredObject[] = [
      ...(primary ? [{ ...common, ...primary }] : []),
      ...deposed.map((old, index) => ({ ...common, ...old, deposed: (index + 1).toString(16).padStart(8, "0") })),
    ];
    for (const object of objects) {
      if (state.objects.has(keyOf(object))) scanner.refuse(`${keyOf(object)} is recorded twice`, at);
      state.put(object);
    }
  }
}

function readModule(scanner: Scanner, state: State): void {
  const start = scanner.at;
  let path: string[] = [];
  const resources: Resource[] = [];
  const outputs = new Map<string, StoredOutput>();
  scanner.fields("a module", (field) => {
    if (field === "path") path = scanner.items(field, () => scanner.string("a module's name"));
    else if (field === "resources") scanner.fields(field, (key) => resources.push(readResource(scanner, key)));
    else if (field === "outputs") scanner.fields(field, (name) => outputs.set(name, readOutput(scanner)));
    else scanner.raw();
  });
  const [root, ...names] = path;
  if (root !== "root" || !names.every(isIdentifier)) scanner.refuse("this is not a valid module path", start);
  if (names.length === 0) state.outputs = outputs;
  addResources(scanner, state, names, resources);
}

export function parseFormat3(scanner: Scanner): State {
  const state = new State();
  let namesBackend = false;
  scanner.fields("the state", (field) => {
    if (field === "serial") state.serial = scanner.wholeNumber('"serial"');
    else if (field === "lineage") state.lineage = scanner.optionalString('"lineage"');
    else if (field === "modules") scanner.items('"modules"', () => readModule(scanner, state));
    else if (field === "backend" || field === "remote")
      namesBackend = /"type":"[^"]/.test(scanner.raw()) || namesBackend;
    else if (field === "resources") scanner.refuse("format 3 keeps resources inside modules, so the version is wrong");
    else scanner.raw();
  });
  scanner.end();
  // To take `.terraform/terraform.tfstate` for a state would be to say that nothing exists.
  if (namesBackend && state.objects.size === 0) scanner.refuse("this only says which backend has the state", 0);
  return state;
}
