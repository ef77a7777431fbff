// Which text is an object's id, and what tells one object from another.
import { BlockList, isIP } from "node:net";
import type { ProviderSource } from "../../addresses/provider.js";
import { deepMarks } from "../../values/marks.js";
import { entryOf, type Path, type Value } from "../../values/value.js";
import { isOneOf, pathsFor, textAt, textsAt, valuesAt } from "../attributes.js";
import type { AttributePath } from "../cloud.js";
import { cloudOf, CLOUDS } from "../tables/registry.js";

const NORMALIZERS = CLOUDS.flatMap(({ ids }) => ids?.normalize ?? []);
const NESTED = CLOUDS.flatMap(({ ids }) => ids?.nested ?? []);

/** Ids pass between providers, so their spelling is settled without asking whose they are. */
export function normalizeId(text: string): string {
  for (const normalize of NORMALIZERS) {
    const normal = normalize(text);
    if (normal !== undefined) return normal;
  }
  return text;
}

/** The ids that an id lies inside, nearest first. */
export function enclosingIds(id: string): string[] {
  const parents: string[] = [];
  let inner = normalizeId(id);
  while (NESTED.some((pattern) => pattern.test(inner))) {
    inner = inner.split("/").slice(0, -2).join("/");
    parents.push(inner);
  }
  return parents;
}

/** The normalised ids by which other objects can hold this one; none where ids are mere names. */
export function ownIds(source: ProviderSource, type: string, value: Value): string[] {
  const known = cloudOf(source)?.ids;
  if (!known || isOneOf(known.borrowed, type)) return [];
  const { shape, attributes } = known;
  const ids: string[] = [];
  for (const attribute of attributes) {
    const held = entryOf(value, attribute);
    if (held?.kind !== "string" || !shape.test(held.value)) continue;
    const id = normalizeId(held.value);
    if (!ids.includes(id)) ids.push(id);
  }
  return ids;
}

/** Whether an id at this path only points back, so that the object does not hold what it names. */
export function isBackReference(source: ProviderSource, type: string, path: Path): boolean {
  const listed = pathsFor(cloudOf(source)?.ids?.backReferences, type);
  if (listed.length === 0) return false;
  const names = `${path.filter((step) => typeof step === "string").join(".")}.`;
  return listed.some((prefix) => names.startsWith(`${prefix}.`));
}

/** A block that is unknown as a whole hides what is in it. */
function isUnknownAt(value: Value, path: AttributePath): boolean {
  const names = path.split(".");
  return names.some((_, at) =>
    valuesAt(value, names.slice(0, at + 1).join(".")).some(({ kind }) => kind === "unknown"),
  );
}

/** Two CIDR ranges overlap when one holds the other's address. Text that is no range may. */
function mayOverlap(a: string, b: string): boolean {
  const holds = (outer: string, inner: string): boolean => {
    const [[network = "", bits = ""], [address = ""]] = [outer.split("/"), inner.split("/")];
    const version = isIP(network);
    if (version === 0 || !/^\d+$/.test(bits) || Number(bits) > (version === 4 ? 32 : 128)) return true;
    const range = new BlockList();
    range.addSubnet(network, Number(bits), version === 4 ? "ipv4" : "ipv6");
    return range.check(address, isIP(address) === 4 ? "ipv4" : "ipv6");
  };
  return holds(a, b) || holds(b, a);
}

/** Why the new object can be made while the old one exists; nothing unless that is certain. */
export function canCoexist(source: ProviderSource, type: string, before: Value, after: Value): string | undefined {
  const naming = cloudOf(source)?.naming?.find(({ types }) => isOneOf(types, type));
  if (!naming) return undefined;
  // Many clouds ignore case in names, so a change of case alone is no difference.
  const differs = (path: AttributePath): boolean => {
    const [old, next] = [textAt(before, path), textAt(after, path)];
    return old !== undefined && next !== undefined && old.toLowerCase() !== next.toLowerCase();
  };
  const isShared = (path: AttributePath): boolean => {
    const taken = new Set(textsAt(before, path).map((text) => text.toLowerCase()));
    return textsAt(after, path).some((text) => taken.has(text.toLowerCase()));
  };
  const mayBeShared = (path: AttributePath): boolean =>
    isShared(path) || (textAt(before, path) !== undefined && isUnknownAt(after, path));
  if (naming.exclusive?.some(mayBeShared) || naming.assigned?.some(isShared)) return undefined;
  const overlaps = (path: AttributePath): boolean =>
    mayBeShared(path) ||
    textsAt(before, path).some((old) => textsAt(after, path).some((next) => mayOverlap(old, next)));
  if (naming.ranges?.some(overlaps)) return undefined;

  const different = naming.by.find(differs);
  if (different) return `its ${different} changes, so both can exist at once`;
  const { generatedBy } = naming;
  const isOpen = naming.by.some((path) => valuesAt(after, path)[0]?.kind === "unknown");
  if (generatedBy && isOpen && textAt(after, generatedBy)) {
    return `its name is made from ${generatedBy}, so both can exist at once`;
  }
  return undefined;
}

/** Equal for two records only if they are one object in the cloud. */
export function uniqueIdentity(source: ProviderSource, type: string, value: Value): string | undefined {
  const ids = cloudOf(source)?.ids;
  const identity = isOneOf(ids?.repeated, type) ? undefined : ids?.unique?.(type, value);
  return identity === undefined ? undefined : `${type} ${identity}`;
}

/** How the object that a read returned differs from the one that state records under the same name. */
export function identityConflict(source: ProviderSource, type: string, stored: Value, read: Value): string | undefined {
  for (const { types, except, path, part } of cloudOf(source)?.fingerprints ?? []) {
    if (!isOneOf(types, type) || isOneOf(except, type)) continue;
    const [was, is] = [textAt(stored, path), textAt(read, path)];
    if (was === undefined || is === undefined) continue;
    const [old, found] = part ? [part.exec(was)?.[0], part.exec(is)?.[0]] : [was, is];
    if (old === undefined || found === undefined || old.toLowerCase() === found.toLowerCase()) continue;
    const [top = path] = path.split(".");
    const isSecret = [stored, read].some((value) => value.marks !== 0 || deepMarks(entryOf(value, top) ?? value) !== 0);
    return isSecret ? `its ${path} is not the one in state` : `its ${path} is ${is}, and state records ${was}`;
  }
  return undefined;
}
