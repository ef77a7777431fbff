// What only rewild knows lies in one top-level field of the state file, which the stock engines ignore and drop.
// That field holds sections, and a section holds entries by key. To add one, declare a `Section`.
import { ignoreErrors } from "../base/errors.js";
import { getOrCreate } from "../base/maps.js";
import { parseJson } from "../config/json.js";
import { quoteJson, sortedObjectJson } from "../values/json-text.js";
import { unreadableState, type Scanner } from "./format/scanner.js";
import type { State } from "./state.js";

export const SECTIONS_FIELD = "rewild";

/** An entry is plain data unless `write` makes it so. It must hold no secret. */
export type Section<T> = Readonly<{
  name: string;
  /** From parsed JSON. Undefined when it is not such an entry. */
  read(data: unknown, key: string): T | undefined;
  write?(entry: T): unknown;
}>;

/** Each entry as JSON text, by section and key, so that what a later rewild wrote is kept as it came. */
export type Sections = Map<string, Map<string, string>>;

/** Without `json`, the entry goes. */
export type EntryEdit = Readonly<{ section: string; key: string; json?: string }>;

/** For a session's `record`, or `applyEdit`. */
export type SectionEdit = Readonly<{ entries: readonly EntryEdit[] }>;

const entryJson = <T>(section: Section<T>, entry: T): string =>
  JSON.stringify(section.write ? section.write(entry) : entry);

function readEntry<T>(section: Section<T>, key: string, json: string): T | undefined {
  try {
    return section.read(parseJson(json), key);
  } catch (error) {
    return ignoreErrors(error);
  }
}

export function entriesOf<T>(state: State, section: Section<T>): Map<string, T> {
  const entries = new Map<string, T>();
  for (const [key, json] of state.sections.get(section.name) ?? []) {
    const entry =
      readEntry(section, key, json) ??
      unreadableState(
        `The entry ${quoteJson(key)} under "${SECTIONS_FIELD}.${section.name}" is not valid. ` +
          "Repair the state, or restore it from a backup.",
      );
    entries.set(key, entry);
  }
  return entries;
}

/** Sets these entries, and removes those that are undefined. The section's others stay. */
export function setEntries<T>(section: Section<T>, entries: Iterable<readonly [string, T | undefined]>): SectionEdit {
  return {
    entries: [...entries].map(([key, entry]) => ({
      section: section.name,
      key,
      json: entry === undefined ? undefined : entryJson(section, entry),
    })),
  };
}

/** Gives each of these keys the same entry. Without one, it removes them. */
export function setKeys<T>(section: Section<T>, keys: readonly string[], entry: T | undefined): SectionEdit {
  return setEntries(
    section,
    keys.map((key) => [key, entry]),
  );
}

/** Leaves the section with just these entries. One that a server only laid out anew is no change. */
export function setSection<T>(state: State, section: Section<T>, entries: ReadonlyMap<string, T>): SectionEdit {
  const before = entriesOf(state, section);
  const gone = [...before.keys()].filter((key) => !entries.has(key)).map((key) => [key, undefined] as const);
  const changed = [...entries].filter(([key, entry]) => {
    const earlier = before.get(key);
    return earlier === undefined || entryJson(section, earlier) !== entryJson(section, entry);
  });
  return setEntries(section, [...gone, ...changed]);
}

/** Says whether anything changed. */
export function applyEntries(sections: Sections, edits: readonly EntryEdit[]): boolean {
  let changed = false;
  for (const { section, key, json } of edits) {
    if (sections.get(section)?.get(key) === json) continue;
    changed = true;
    const entries = getOrCreate(sections, section, () => new Map());
    if (json === undefined) entries.delete(key);
    else entries.set(key, json);
    if (entries.size === 0) sections.delete(section);
  }
  return changed;
}

export function entriesBetween(before: Sections, after: Sections): EntryEdit[] {
  const edits: EntryEdit[] = [];
  for (const [section, entries] of before) {
    for (const key of entries.keys()) if (!after.get(section)?.has(key)) edits.push({ section, key });
  }
  for (const [section, entries] of after) {
    for (const [key, json] of entries) if (before.get(section)?.get(key) !== json) edits.push({ section, key, json });
  }
  return edits;
}

export function cloneSections(sections: Sections): Sections {
  return new Map([...sections].map(([name, entries]) => [name, new Map(entries)]));
}

/** Reads the field's value. In a journal, an entry of null is one that goes. */
export function scanEntries(scanner: Scanner): EntryEdit[] {
  const edits: EntryEdit[] = [];
  scanner.fields(`"${SECTIONS_FIELD}"`, (section) =>
    scanner.fields(`a section of "${SECTIONS_FIELD}"`, (key) =>
      edits.push({ section, key, json: scanner.isNull() ? undefined : scanner.raw() }),
    ),
  );
  return edits;
}

/** The whole field, after a comma, or nothing when it is empty. */
export function sectionsJson(sections: Sections): string {
  if (sections.size === 0) return "";
  return `,"${SECTIONS_FIELD}":${sortedObjectJson(sections, (entries) => sortedObjectJson(entries, (json) => json))}`;
}

/** The same for a journal. */
export function entryEditsJson(edits: readonly EntryEdit[]): string {
  const sections: Sections = new Map();
  for (const { section, key, json } of edits) getOrCreate(sections, section, () => new Map()).set(key, json ?? "null");
  return sectionsJson(sections);
}

/** Changes the state itself, as for a copy that no session journals. An undefined entry is removed. */
export function putEntries<T>(
  state: State,
  section: Section<T>,
  entries: Iterable<readonly [string, T | undefined]>,
): void {
  applyEntries(state.sections, setEntries(section, entries).entries);
}
