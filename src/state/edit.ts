import type { InstanceAddress } from "../addresses/instance.js";
import { applyEntries, entriesBetween, type EntryEdit } from "./sections.js";
import { keyOf, type CheckResult, type State, type StoredObject, type StoredOutput } from "./state.js";
import type { PlannedCreate } from "./unknown-creates.js";
import { checksJson, outputsJson, sameObject } from "./format/writer.js";

/** Removals by key come first, then the puts. The journal keeps one edit whole or not at all. */
export type StateEdit = Readonly<{
  remove?: readonly string[];
  put?: readonly StoredObject[];
  /** All the outputs, when they change. */
  outputs?: ReadonlyMap<string, StoredOutput>;
  /** All the check results, when they change. */
  checks?: readonly CheckResult[];
  /** Of the state's sections. */
  entries?: readonly EntryEdit[];
}>;

export type Intent = Readonly<{
  action: "create" | "update" | "delete";
  address: InstanceAddress;
  deposed?: string;
  /** For a create, unless its object exists only in state. */
  create?: PlannedCreate;
}>;

/** Says whether the state changed. */
export function applyEdit(state: State, { remove = [], put = [], outputs, checks, entries }: StateEdit): boolean {
  let changed = entries !== undefined && applyEntries(state.sections, entries);
  for (const key of remove) changed = state.objects.delete(key) || changed;
  for (const object of put) {
    const key = keyOf(object);
    const before = state.objects.get(key);
    changed ||= !before || !sameObject(before, object);
    state.objects.set(key, object);
  }
  if (outputs) {
    changed ||= outputsJson(outputs) !== outputsJson(state.outputs);
    state.outputs = new Map(outputs);
  }
  if (checks) {
    changed ||= checksJson(checks) !== checksJson(state.checks);
    state.checks = checks;
  }
  return changed;
}

/** What turns one state into the other, or undefined when they say the same. */
export function editBetween(before: State, after: State): StateEdit | undefined {
  const remove = [...before.objects.keys()].filter((key) => !after.objects.has(key));
  const put: StoredObject[] = [];
  for (const [key, object] of after.objects) {
    const earlier = before.objects.get(key);
    if (!earlier || !sameObject(earlier, object)) put.push(object);
  }
  const outputs = outputsJson(before.outputs) === outputsJson(after.outputs) ? undefined : after.outputs;
  const checks = checksJson(before.checks) === checksJson(after.checks) ? undefined : (after.checks ?? []);
  const entries = entriesBetween(before.sections, after.sections);
  const differs = remove.length > 0 || put.length > 0 || outputs || checks || entries.length > 0;
  return differs ? { remove, put, outputs, checks, entries } : undefined;
}
