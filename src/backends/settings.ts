import { fail } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import { ConversionError } from "../values/convert.js";
import { formatNumber } from "../values/number.js";
import { formatPath } from "../values/path.js";
import {
  blockSchema,
  coerceToSchema,
  type AttributeSchema,
  type BlockSchema,
  type NestedBlockSchema,
} from "../values/schema.js";
import type { Type } from "../values/types.js";
import { entryOf, isMapping, isSequence, objectValue, type Value } from "../values/value.js";
import type { BackendContext } from "./backend.js";

/** A type stands for an optional attribute. */
export function settingsSchema(
  settings: Readonly<Record<string, Type | AttributeSchema | NestedBlockSchema>>,
): BlockSchema {
  const attributes: Record<string, AttributeSchema> = {};
  const blocks: Record<string, NestedBlockSchema> = {};
  for (const [name, setting] of Object.entries(settings)) {
    if ("nesting" in setting) blocks[name] = setting;
    else attributes[name] = "kind" in setting ? { type: setting, optional: true } : setting;
  }
  return blockSchema({ attributes, blocks });
}

export function isUnset(value: Value): boolean {
  return value.kind === "null" || (isSequence(value) && value.items.length === 0);
}

/** Leaves out what is not set, since the engine that recorded the settings may know more of them than rewild. */
function withoutUnset(value: Value): Value {
  if (value.kind !== "object") return value;
  return objectValue([...value.entries].flatMap(([name, item]) => (isUnset(item) ? [] : [[name, withoutUnset(item)]])));
}

export function invalidSettings(detail: string, range?: SourceRange): never {
  fail("invalid-backend", "Invalid backend settings", detail, range);
}

/** Gives settings that came as a plain object the shape of the backend's schema. */
export function conformSettings(type: string, schema: BlockSchema, given: Value): Value {
  if (given.kind !== "null" && !isMapping(given))
    invalidSettings(`The settings of the ${type} backend must be an object.`);
  const settings = withoutUnset(objectValue(isMapping(given) ? given.entries : []));
  for (const name of isMapping(settings) ? settings.entries.keys() : []) {
    if (!schema.type.attributes.has(name))
      invalidSettings(`The ${type} backend does not support the setting "${name}".`);
  }
  const result = coerceToSchema(settings, schema);
  if (!(result instanceof ConversionError)) return result;
  return invalidSettings(
    `The setting "${formatPath(result.path)}" of the ${type} backend is not valid: ${result.message}.`,
  );
}

/** Key providers and module sources sign in as the backends do, so they have settings of the same kind. */
const CODES = {
  backend: "invalid-backend",
  "key provider": "encryption-failed",
  "module source": "install-failed",
} as const;

/** Reads a backend's settings. Each falls back on the environment variables named after it, and empty means unset. */
export class Settings {
  constructor(
    private readonly type: string,
    readonly value: Value | undefined,
    private readonly env: BackendContext["env"],
    private readonly kind: keyof typeof CODES = "backend",
    private readonly prefix = "",
  ) {}

  /** Such as "s3 backend". */
  get owner(): string {
    return `${this.type} ${this.kind}`;
  }

  invalid(name: string, cause: string): never {
    return fail(
      CODES[this.kind],
      `Invalid ${this.kind} settings`,
      `The setting "${this.prefix}${name}" of the ${this.owner} ${cause}.`,
    );
  }

  /** Whether the setting is written down, even as an empty string. */
  has(name: string): boolean {
    const value = entryOf(this.value, name);
    return value !== undefined && !isUnset(value);
  }

  unsupported(name: string, advice: string): void {
    if (this.string(name)) this.invalid(name, `is not supported by rewild. ${advice}`);
  }

  exclusive(name: string, ...others: string[]): void {
    const other = others.find((one) => this.has(one));
    if (other && this.has(name)) this.invalid(name, `cannot be used together with "${other}"`);
  }

  /** The settings in an object, or in a block of which there is at most one. */
  nested(name: string): Settings {
    const value = entryOf(this.value, name);
    return new Settings(
      this.type,
      value && isSequence(value) ? value.items[0] : value,
      this.env,
      this.kind,
      `${name}.`,
    );
  }

  strings(name: string): string[] {
    const value = entryOf(this.value, name);
    return value && isSequence(value)
      ? value.items.flatMap((item) => (item.kind === "string" ? [item.value] : []))
      : [];
  }

  string(name: string, ...variables: string[]): string | undefined {
    const value = entryOf(this.value, name);
    if (value?.kind === "string") return value.value || undefined;
    if (value?.kind === "number") return formatNumber(value.value);
    if (value?.kind === "bool") return String(value.value);
    return variables.map((variable) => this.env[variable]).find(Boolean);
  }

  required(name: string, ...variables: string[]): string {
    const elsewhere = variables.map((variable) => `, or as ${variable}`).join("");
    const places = this.kind === "backend" ? "the backend block, or with -backend-config" : `the ${this.kind}`;
    return this.string(name, ...variables) ?? this.invalid(name, `is required. Give it in ${places}${elsewhere}`);
  }

  boolean(name: string, ...variables: string[]): boolean | undefined {
    const text = this.string(name, ...variables);
    if (text === undefined) return undefined;
    if (!/^(1|t|true|0|f|false)$/i.test(text)) this.invalid(name, "must be true or false");
    return /^[1t]/i.test(text);
  }

  wholeNumber(name: string, ...variables: string[]): number | undefined {
    const text = this.string(name, ...variables);
    if (text === undefined) return undefined;
    return /^\d{1,15}$/.test(text) ? Number(text) : this.invalid(name, "must be a whole number");
  }

  stringMap(name: string): Map<string, string> {
    const value = entryOf(this.value, name);
    const entries = value && isMapping(value) ? [...value.entries] : [];
    return new Map(entries.flatMap(([key, item]) => (item.kind === "string" ? [[key, item.value]] : [])));
  }
}
