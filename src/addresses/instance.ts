import { memoised } from "../base/maps.js";
import { compareText } from "../values/text.js";

/** From `count`, from `for_each`, or neither. */
export type InstanceKey = number | string | undefined;

export type ModuleStep = Readonly<{ name: string; key: InstanceKey }>;

/** One instance of a module; the root is empty. */
export type ModuleAddress = readonly ModuleStep[];

export type ResourceMode = "managed" | "data" | "ephemeral";

/** A resource within its module. */
export type ResourceName = Readonly<{ mode: ResourceMode; type: string; name: string }>;

export type ResourceAddress = ResourceName & Readonly<{ module: ModuleAddress }>;

export type InstanceAddress = ResourceAddress & Readonly<{ key: InstanceKey }>;

const ESCAPES: Readonly<Record<string, string>> = {
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  '"': '\\"',
  "\\": "\\\\",
  "${": "$${",
  "%{": "%%{",
};

function escape(text: string): string {
  const code = text.codePointAt(0) ?? 0;
  const digits = code.toString(16);
  return ESCAPES[text] ?? (code > 0xffff ? `\\U${digits.padStart(8, "0")}` : `\\u${digits.padStart(4, "0")}`);
}

/** As a string of the language, in which nothing reads as a template. */
export function quoteHcl(text: string): string {
  return `"${text.replace(/["\\]|[$%]\{|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, escape)}"`;
}

export function formatKey(key: InstanceKey): string {
  if (key === undefined) return "";
  return `[${typeof key === "number" ? key : quoteHcl(key)}]`;
}

/** `module.a[0].module.b` */
export function formatModule(module: ModuleAddress): string {
  return module.length === 0 ? "" : formatSteps(module);
}

/** Every object of a module instance shares its address. */
const formatSteps = memoised((module: ModuleAddress) =>
  module.map(({ name, key }) => `module.${name}${formatKey(key)}`).join("."),
);

/** `module.a.module.b`: the module as configured, for all its instances. */
export function formatModulePath(path: readonly string[]): string {
  return path.map((name) => `module.${name}`).join(".");
}

export function modulePath(module: ModuleAddress): string[] {
  return module.map(({ name }) => name);
}

/** Puts the address of a module, which is empty for the root, before that of something in it. */
export function within(module: string, local: string): string {
  return module ? `${module}.${local}` : local;
}

/** `data.aws_ami.base` */
export function formatResourceName({ mode, type, name }: ResourceName): string {
  return mode === "managed" ? `${type}.${name}` : `${mode}.${type}.${name}`;
}

/** `module.a[0].aws_vpc.main` */
export function formatResource(address: ResourceAddress): string {
  return within(formatModule(address.module), formatResourceName(address));
}

/** `module.a.aws_vpc.main`: the resource as configured, which is how state records dependencies. */
export function formatConfigResource(address: ResourceAddress): string {
  return within(formatModulePath(modulePath(address.module)), formatResourceName(address));
}

/** `module.a[0].aws_vpc.main["x"]` */
export function formatInstance(address: InstanceAddress): string {
  return formatResource(address) + formatKey(address.key);
}

/** Names one object, current or deposed, both in maps and to users. */
export function objectKey(address: InstanceAddress, deposed?: string): string {
  return deposed ? `${formatInstance(address)} (deposed object ${deposed})` : formatInstance(address);
}

const KEY_ORDER = ["undefined", "number", "string"];

export function compareKeys(a: InstanceKey, b: InstanceKey): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  return KEY_ORDER.indexOf(typeof a) - KEY_ORDER.indexOf(typeof b);
}

export function compareModules(a: ModuleAddress, b: ModuleAddress): number {
  if (a === b || a.length !== b.length) return a.length - b.length;
  for (const [index, step] of a.entries()) {
    const other = b[index] ?? step;
    const order = compareText(step.name, other.name) || compareKeys(step.key, other.key);
    if (order !== 0) return order;
  }
  return 0;
}

/** The order of `state list` and of a printed plan. */
export function compareInstances(a: InstanceAddress, b: InstanceAddress): number {
  return (
    compareModules(a.module, b.module) ||
    compareText(a.mode, b.mode) ||
    compareText(a.type, b.type) ||
    compareText(a.name, b.name) ||
    compareKeys(a.key, b.key)
  );
}
