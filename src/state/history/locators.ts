// Cuts a state down to what finds its objects again. No schema is at hand, and not every secret is marked in state,
// so a text stays only if it is known to be a name: anything in doubt goes.
import { SecretIndex } from "../../secrets/secret-index.js";
import { parseJson, writeJson, type Json, type JsonObject } from "../../values/json-text.js";
import { valueToJson } from "../../values/json.js";
import { formatNumber } from "../../values/number.js";
import type { Path, PathStep } from "../../values/value.js";
import { applyEdit } from "../edit.js";
import { setEntries, type Section } from "../sections.js";
import { State, type StoredObject } from "../state.js";

/** Only such a state has this section. It is true for an object that lost a name, because that name is a secret. */
const LOCATORS: Section<boolean> = { name: "locators", read: (data) => data === true };

/** The last word of an attribute that names an object or its place. */
const NAMING_WORDS = new Set(
  (
    "id uid name arn urn identifier filename path prefix link region location zone project account tenant subscription " +
    "namespace kind type version cluster bucket role user username group database schema table service instance " +
    "network repository domain host queue topic member owner protocol block cidr family scope parent alias"
  ).split(" "),
);
const SECRET_WORD = /secret|password|token|(^|_)pin$/i;
const LONGEST_NAME = 2048;

function isNaming(attribute: string): boolean {
  if (SECRET_WORD.test(attribute)) return false;
  const word = (attribute.split(/_|(?=[A-Z][a-z])/).at(-1) ?? "").toLowerCase();
  return NAMING_WORDS.has(word) || NAMING_WORDS.has(word.replace(/s$/, ""));
}

function eachText(json: Json | undefined, found: (text: string) => void): void {
  if (typeof json === "string") found(json);
  else if (json instanceof Map || Array.isArray(json)) for (const part of json.values()) eachText(part, found);
}

/** A value of no fixed type is stored beside its type. */
const isWrapped = (json: JsonObject): boolean => json.size === 2 && json.has("value") && json.has("type");

function stepName(step: PathStep): string | undefined {
  if (typeof step === "string") return step;
  if (step.key.kind === "number") return formatNumber(step.key.value);
  return step.key.kind === "string" ? step.key.value : undefined;
}

/** The part that a path leads to. Where it cannot be followed, as into a set, that is all that lies below. */
function markedPart(json: Json, path: Path): Json {
  let part = json;
  for (const step of path) {
    const name = stepName(step) ?? "";
    if (part instanceof Map && part !== json && isWrapped(part)) part = part.get("value") ?? null;
    let next: Json | undefined;
    if (part instanceof Map) next = part.get(name) ?? (part === json ? null : undefined);
    else if (Array.isArray(part) && /^\d+$/.test(name)) next = part[Number(name)];
    if (next === undefined) break;
    part = next;
  }
  return part;
}

function attributesOf({ attributes, attributesFlat }: StoredObject): Json {
  return attributes === undefined ? new Map(Object.entries(attributesFlat ?? {})) : parseJson(attributes);
}

function secretsIn(state: State): SecretIndex {
  const secrets = new SecretIndex();
  const add = (text: string): void => secrets.add(text);
  for (const object of state.objects.values()) {
    if (object.sensitivePaths.length === 0) continue;
    const attributes = attributesOf(object);
    for (const path of object.sensitivePaths) eachText(markedPart(attributes, path), add);
  }
  for (const { value, sensitive } of state.outputs.values()) {
    if (sensitive) eachText(parseJson(valueToJson(value, value.type)), add);
  }
  return secrets;
}

/** One object's attributes, without all that is not needed to find it. */
class Pruner {
  lostName = false;
  private readonly marked: ReadonlySet<Json>;
  private readonly id: string;

  constructor(
    object: StoredObject,
    readonly attributes: Json,
    private readonly secrets: SecretIndex,
  ) {
    this.marked = new Set(object.sensitivePaths.map((path) => markedPart(attributes, path)));
    const id = attributes instanceof Map ? attributes.get("id") : undefined;
    this.id = typeof id === "string" ? id : "";
  }

  prune(json: Json, attribute: string): Json {
    if (json === null) return null;
    if (typeof json === "string") return this.keepsText(json, attribute) ? json : null;
    const pruned = this.pruneParts(json, attribute);
    return this.marked.has(json) ? null : pruned;
  }

  private pruneParts(json: Exclude<Json, string | null>, attribute: string): Json {
    if (Array.isArray(json)) {
      const items = json.map((item) => this.prune(item, attribute));
      return items.every((item) => item === null) ? null : items;
    }
    if (json instanceof Map) return this.pruneFields(json, attribute);
    return typeof json === "boolean" || !SECRET_WORD.test(attribute) ? json : null;
  }

  private pruneFields(json: JsonObject, attribute: string): Json {
    if (json !== this.attributes && isWrapped(json)) {
      const [value, type] = [this.prune(json.get("value") ?? null, attribute), json.get("type") ?? null];
      return value === null || this.secrets.isIn(writeJson(type))
        ? null
        : new Map([
            ["value", value],
            ["type", type],
          ]);
    }
    const fields = [...json].map(([name, part]) => [name, this.prune(part, name)] as const);
    const kept = fields.filter(
      ([name, part]) => part !== null && (json === this.attributes || !this.secrets.isIn(name)),
    );
    return kept.length > 0 ? new Map(kept) : null;
  }

  /** A part of the id tells nothing that the id does not. */
  private keepsText(text: string, attribute: string): boolean {
    if (text.length > LONGEST_NAME || !(isNaming(attribute) || this.id.includes(text))) return false;
    const isSecret = this.secrets.isIn(text);
    this.lostName ||= isSecret && isNaming(attribute);
    return !isSecret;
  }
}

function holdsSecret(json: string, secrets: SecretIndex): boolean {
  let found = false;
  eachText(parseJson(json), (text) => (found ||= secrets.isIn(text)));
  return found;
}

/** The managed objects with their ids, names, places, numbers and switches. No output, and no provider's private data. */
export function locatorsOf(state: State): State {
  const secrets = secretsIn(state);
  const locators = Object.assign(new State(), { lineage: state.lineage, serial: state.serial });
  // The empty key keeps the section there when no object has an entry.
  const lostNames: [string, boolean][] = [["", false]];
  for (const [key, object] of state.objects) {
    if (object.address.mode !== "managed") continue;
    const pruner = new Pruner(object, attributesOf(object), secrets);
    const attributes = writeJson(pruner.prune(pruner.attributes, "") ?? new Map());
    const { identity } = object;
    locators.objects.set(key, {
      ...object,
      attributes: object.attributes && attributes,
      attributesFlat: object.attributesFlat && (JSON.parse(attributes) as Record<string, string>),
      identity: identity && !holdsSecret(identity.json, secrets) ? identity : undefined,
      // A path may have a secret for a key.
      sensitivePaths: [],
      private: undefined,
      unknownFields: undefined,
    });
    if (pruner.lostName) lostNames.push([key, true]);
  }
  applyEdit(locators, setEntries(LOCATORS, lostNames));
  return locators;
}

export function isLocators(state: State): boolean {
  return state.sections.has(LOCATORS.name);
}

/** Whether the provider's "not found" for this object of such a state would prove nothing. */
export function lostItsName(state: State, key: string): boolean {
  return state.sections.get(LOCATORS.name)?.get(key) === "true";
}
