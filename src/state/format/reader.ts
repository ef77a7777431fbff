import {
  formatResource,
  type InstanceKey,
  type ModuleAddress,
  type ResourceAddress,
} from "../../addresses/instance.js";
import { OPENTOFU_REGISTRY, type ProviderAddress } from "../../addresses/provider.js";
import { DiagnosticError } from "../../base/diagnostic.js";
import { getOrCreate } from "../../base/maps.js";
import { parseModuleAddress, parseProviderAddress } from "../../lang/parse-address.js";
import { ValueError } from "../../values/error.js";
import { typeFromJson, valueFromJson } from "../../values/json.js";
import { DYNAMIC } from "../../values/types.js";
import type { Path, PathStep } from "../../values/value.js";
import {
  keyOf,
  type CheckedObject,
  type CheckResult,
  type CheckStatus,
  type State,
  type StoredObject,
  type StoredOutput,
  type UnknownFields,
} from "../state.js";
import type { Scanner } from "./scanner.js";

type Writable<T> = { -readonly [Name in keyof T]: T[Name] };

/** An object whose resource is not known yet, since a resource's fields may come in any order. */
type Instance = Writable<Omit<StoredObject, "address" | "provider">> & {
  at: number;
  key: InstanceKey;
  provider: ProviderAddress | undefined;
};

const NONE: readonly never[] = [];
const LEGACY_PROVIDER = /^((?:module\.[\w-]+\.)*)provider\.([\w-]+)((?:\.[\w-]+)?)$/;

export function parseStoredProvider(text: string): ProviderAddress {
  return parseProviderAddress(text.replace(LEGACY_PROVIDER, `$1provider["${OPENTOFU_REGISTRY}/-/$2"]$3`));
}

/** Gives `cause` in place of the error's own message, which might quote the state. */
export function checked<T>(scanner: Scanner, cause: string, at: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (error instanceof ValueError || error instanceof DiagnosticError) scanner.refuse(cause, at);
    throw error;
  }
}

/** Reads the parts of a version 4 state, which the journal uses too. */
export class StateReader {
  private readonly providers = new Map<string, ProviderAddress>();
  private readonly modules = new Map<string, ModuleAddress>();
  private readonly dependencies = new Map<string, readonly string[]>();
  private readonly paths = new Map<string, readonly Path[]>();

  constructor(private readonly scanner: Scanner) {}

  /** Adds the value at the cursor to `fields`, as text. */
  unknown(fields: UnknownFields | undefined, name: string): UnknownFields {
    const all = fields instanceof Map ? (fields as Map<string, string>) : new Map<string, string>();
    return all.set(name, this.scanner.raw());
  }

  resources(state: State): void {
    const resourceFields = new Map<string, UnknownFields>();
    this.scanner.items('"resources"', () => this.resource(state, resourceFields));
    if (resourceFields.size > 0) state.resourceFields = resourceFields;
  }

  outputs(): Map<string, StoredOutput> {
    const outputs = new Map<string, StoredOutput>();
    this.scanner.fields('"outputs"', (name) => outputs.set(name, this.output(name)));
    return outputs;
  }

  checks(): readonly CheckResult[] | undefined {
    const checks = this.scanner.items('"check_results"', () => this.check());
    return checks.length > 0 ? checks : undefined;
  }

  private resource(state: State, resourceFields: Map<string, UnknownFields>): void {
    const scanner: Scanner = this.scanner;
    const start = scanner.at;
    const text = { mode: "", type: "", name: "" };
    let module: ModuleAddress = NONE;
    let provider: ProviderAddress | undefined;
    let instances: Instance[] = [];
    let unknownFields: UnknownFields | undefined;
    scanner.fields("a resource", (field) => {
      if (field === "mode" || field === "type" || field === "name")
        text[field] = scanner.string(`a resource's ${field}`);
      else if (field === "module") module = this.address("module", this.modules, parseModuleAddress) ?? NONE;
      else if (field === "provider") provider = this.provider();
      else if (field === "instances") instances = instances.concat(scanner.items('"instances"', () => this.instance()));
      else unknownFields = this.unknown(unknownFields, field);
    });
    const { mode, type, name } = text;
    if (mode !== "managed" && mode !== "data") scanner.refuse(`a resource's mode must be "managed" or "data"`, start);
    if (!type || !name) scanner.refuse("a resource has no type or no name", start);
    const resource: ResourceAddress = { module, mode, type, name };
    if (unknownFields) resourceFields.set(formatResource(resource), unknownFields);
    for (const instance of instances) {
      const object: StoredObject = {
        address: { module, mode, type, name, key: instance.key },
        deposed: instance.deposed,
        provider:
          instance.provider ?? provider ?? scanner.refuse(`${formatResource(resource)} has no provider`, instance.at),
        tainted: instance.tainted,
        schemaVersion: instance.schemaVersion,
        attributes: instance.attributes ?? (instance.attributesFlat ? undefined : "{}"),
        attributesFlat: instance.attributesFlat,
        sensitivePaths: instance.sensitivePaths,
        private: instance.private,
        identity: instance.identity,
        dependencies: instance.dependencies,
        createBeforeDestroy: instance.createBeforeDestroy,
        skipDestroy: instance.skipDestroy,
        deleteFailed: instance.deleteFailed,
        unknownFields: instance.unknownFields,
      };
      const count = state.objects.size;
      state.put(object);
      if (state.objects.size === count) scanner.refuse(`${keyOf(object)} is recorded twice`, instance.at);
    }
  }

  private instance(): Instance {
    const scanner: Scanner = this.scanner;
    scanner.peek();
    const instance: Instance = {
      at: scanner.at,
      key: undefined,
      provider: undefined,
      tainted: false,
      schemaVersion: 0,
      sensitivePaths: NONE,
      dependencies: NONE,
      createBeforeDestroy: false,
    };
    let identity: string | undefined;
    let identityVersion: number | undefined;
    if (scanner.isNull()) scanner.refuse("an instance must be an object", instance.at);
    scanner.fields("an instance", (field) => {
      if (field === "identity") identity = scanner.isNull() ? undefined : scanner.raw();
      else if (field === "identity_schema_version") identityVersion = scanner.isNull() ? 0 : scanner.wholeNumber(field);
      else this.instanceField(instance, field);
    });
    if (identity !== undefined) {
      instance.identity = { json: identity, schemaVersion: identityVersion ?? 0 };
    } else if (identityVersion !== undefined) {
      instance.unknownFields = new Map(instance.unknownFields).set("identity_schema_version", `${identityVersion}`);
    }
    return instance;
  }

  private instanceField(instance: Instance, field: string): void {
    const scanner: Scanner = this.scanner;
    const start = scanner.at;
    switch (field) {
      case "index_key":
        if (!scanner.isNull()) instance.key = scanner.isString() ? scanner.string(field) : scanner.wholeNumber(field);
        return;
      case "status": {
        const status = scanner.optionalString(field);
        if (status !== "" && status !== "tainted") scanner.refuse(`an instance's status can only be "tainted"`, start);
        instance.tainted = status === "tainted";
        return;
      }
      case "deposed":
        instance.deposed = scanner.optionalString(field) || undefined;
        if (instance.deposed && instance.deposed.length !== 8) scanner.refuse("a deposed key has 8 characters", start);
        return;
      case "provider":
        instance.provider = this.provider();
        return;
      case "schema_version":
        instance.schemaVersion = scanner.isNull() ? 0 : scanner.wholeNumber(field);
        return;
      case "attributes":
        instance.attributes = scanner.raw();
        if (!/^[{n]/.test(instance.attributes)) scanner.refuse("an instance's attributes must be an object", start);
        return;
      case "attributes_flat": {
        const entries: [string, string][] = [];
        scanner.fields(field, (name) => entries.push([name, scanner.optionalString("a flat attribute")]));
        instance.attributesFlat = Object.fromEntries(entries);
        return;
      }
      case "sensitive_attributes":
        instance.sensitivePaths = scanner.shared(this.paths, () =>
          scanner.items(field, () => scanner.items("a sensitive path", () => this.pathStep())),
        );
        return;
      case "private":
        instance.private = scanner.optionalString(field) || undefined;
        return;
      case "dependencies":
        instance.dependencies = scanner.shared(this.dependencies, () =>
          scanner.items(field, () => scanner.string("a dependency")),
        );
        return;
      case "skip_destroy":
        instance.skipDestroy = scanner.boolean(field) || undefined;
        break;
      case "rewild_delete_failed":
        instance.deleteFailed = scanner.boolean(field) || undefined;
        return;
      case "create_before_destroy":
        instance.createBeforeDestroy = scanner.boolean(field);
        return;
      default:
        instance.unknownFields = this.unknown(instance.unknownFields, field);
    }
  }

  private pathStep(): PathStep {
    const scanner: Scanner = this.scanner;
    const start = scanner.at;
    const fields = new Map<string, string>();
    scanner.fields("a step of a path", (name) => fields.set(name, scanner.raw()));
    const value = fields.get("value") ?? "null";
    const type = fields.get("type");
    if (type === '"get_attr"' && value.startsWith('"')) return JSON.parse(value) as string;
    const cause = "a sensitive path has an invalid step";
    if (type !== '"index"') scanner.refuse(cause, start);
    return { key: checked(this.scanner, cause, start, () => valueFromJson(value, DYNAMIC)) };
  }

  private provider(): ProviderAddress | undefined {
    return this.address("provider", this.providers, parseStoredProvider);
  }

  private address<T>(what: string, known: Map<string, T>, parse: (text: string) => T): T | undefined {
    const start = this.scanner.at;
    const text = this.scanner.optionalString(what);
    if (!text) return undefined;
    const cause = `this is not a valid ${what} address`;
    return getOrCreate(known, text, () => checked(this.scanner, cause, start, () => parse(text)));
  }

  private output(name: string): StoredOutput {
    const { scanner } = this;
    const start = scanner.at;
    const text = { value: "null", type: "null" };
    let sensitive = false;
    let deprecated: string | undefined;
    let unknownFields: UnknownFields | undefined;
    scanner.fields("an output", (field) => {
      if (field === "value" || field === "type") text[field] = scanner.raw();
      else if (field === "sensitive") sensitive = scanner.boolean(field);
      else if (field === "deprecated") deprecated = scanner.string(field) || undefined;
      else unknownFields = this.unknown(unknownFields, field);
    });
    const value = checked(
      this.scanner,
      `the output ${JSON.stringify(name)} has no valid type, or does not fit it`,
      start,
      () => valueFromJson(text.value, typeFromJson(text.type)),
    );
    return { value, sensitive, ...(deprecated && { deprecated }), unknownFields };
  }

  private check(): CheckResult {
    const { scanner } = this;
    const check: Writable<CheckResult> = { kind: "", configAddress: "", status: "unknown", objects: NONE };
    scanner.fields("a check result", (field) => {
      if (field === "object_kind") check.kind = scanner.string(field);
      else if (field === "config_addr") check.configAddress = scanner.string(field);
      else if (field === "status") check.status = this.status();
      else if (field === "objects") check.objects = scanner.items(field, () => this.checkedObject());
      else check.unknownFields = this.unknown(check.unknownFields, field);
    });
    return check;
  }

  private checkedObject(): CheckedObject {
    const { scanner } = this;
    const object: Writable<CheckedObject> = { address: "", status: "unknown", failures: NONE };
    scanner.fields("a checked object", (field) => {
      if (field === "object_addr") object.address = scanner.string(field);
      else if (field === "status") object.status = this.status();
      else if (field === "failure_messages") object.failures = scanner.items(field, () => scanner.string("a message"));
      else object.unknownFields = this.unknown(object.unknownFields, field);
    });
    return object;
  }

  private status(): CheckStatus {
    const status = this.scanner.optionalString("a check's status");
    return status === "pass" || status === "fail" || status === "error" ? status : "unknown";
  }
}
