// What the records of one journal say. Nothing here reads a file.
import { formatInstance } from "../../addresses/instance.js";
import { applyEdit, type StateEdit } from "../edit.js";
import { encodeState } from "../format.js";
import { hashOf, type JournalRecord } from "./journal-format.js";
import { noteReplayedDeletes } from "../replayed-deletes.js";
import { missingFrom, storedId } from "../sameness.js";
import { keyOf, State, type StoredObject } from "../state.js";
import { createKey, createsOfRun, makesObjectAt, type UnknownCreate } from "../unknown-creates.js";

/** Whether an object exists only in state, so that nobody can have made it again. */
export type IsStateOnly = (object: StoredObject) => boolean;

/** The creates that a run sent. `made` holds the addresses where one gave an object, and `open` those with no answer. */
export function createsIn(
  records: readonly JournalRecord[],
  run: string,
): { open: UnknownCreate[]; made: Map<string, UnknownCreate> } {
  const unsettled = new Map<number, UnknownCreate>();
  const made = new Map<string, UnknownCreate>();
  for (const record of records) {
    if (record.kind === "intent" && record.create) {
      unsettled.set(record.id, { ...record.create, key: createKey(record.object, run) });
    } else if (record.kind === "edit" && record.settles !== undefined) {
      const create = unsettled.get(record.settles);
      unsettled.delete(record.settles);
      if (create && makesObjectAt(record.edit, create.address)) made.set(formatInstance(create.address), create);
    }
  }
  return { open: [...unsettled.values()].filter(({ address }) => !made.has(formatInstance(address))), made };
}

/** The managed objects that an edit takes out of state as gone. One that may only have moved is left out. */
function goneIn(state: State, { remove = [], put = [] }: StateEdit, isDelete: boolean): StoredObject[] {
  const isManaged = ({ address }: StoredObject): boolean => address.mode === "managed";
  const removed = remove.flatMap((key) => state.objects.get(key) ?? []).filter(isManaged);
  if (isDelete || removed.length === 0) return removed;
  if (put.some((object) => isManaged(object) && !state.objects.has(keyOf(object)))) return [];
  const ids = new Set(put.map(storedId));
  return removed.filter((object) => !ids.has(storedId(object)));
}

/** Applies the edits after a checkpoint, but leaves each deleted object in state to be checked. Says whether it changed. */
export function replay(
  records: readonly JournalRecord[],
  checkpoint: number,
  state: State,
  isStateOnly: IsStateOnly,
): boolean {
  const deletes = new Set(records.flatMap((one) => (one.kind === "intent" && one.action === "delete" ? one.id : [])));
  const gone: StoredObject[] = [];
  const answers = [...state.objects.values()].filter(({ address }) => address.mode === "data");
  let changed = false;
  for (const record of records.slice(checkpoint)) {
    if (record.kind !== "edit") continue;
    for (const object of goneIn(state, record.edit, deletes.has(record.settles ?? -1))) gone.push(object);
    changed = applyEdit(state, record.edit) || changed;
  }
  const put = gone.filter((object) => !state.objects.has(keyOf(object)) && !isStateOnly(object));
  // The provider that checks them may get its settings from what a data source last said.
  const lastAnswers = put.length === 0 ? [] : answers.filter((answer) => !state.objects.has(keyOf(answer)));
  applyEdit(state, { put: [...put, ...lastAnswers], ...noteReplayedDeletes(put.map(keyOf)) });
  return changed;
}

/** The objects that never reached the backend, as far as the journal knows, and that `state` does not hold. */
export function knownOnlyTo(records: readonly JournalRecord[], state: State): StoredObject[] {
  const lastSaved = records.findLastIndex(({ kind }) => kind === "saved");
  const checkpoint = records.findLastIndex(({ kind }, index) => kind === "checkpoint" && index < lastSaved);
  const unsaved = new State();
  for (const record of records.slice(checkpoint + 1)) if (record.kind === "edit") applyEdit(unsaved, record.edit);
  return missingFrom(state, unsaved.objects.values());
}

/** The index of the journal's last checkpoint that is this state, or -1. */
export function findCheckpoint(
  records: readonly JournalRecord[],
  state: State,
  plain: Buffer | undefined,
  run: string,
): number {
  const indexOf = (bytes: Buffer | undefined): number => {
    const hash = hashOf(bytes);
    return records.findLastIndex((record) => record.kind === "checkpoint" && record.hash === hash);
  };
  const exact = indexOf(plain);
  if (exact >= 0 || !plain) return exact;
  // A server or a checkout may have given the text other spacing since it was written.
  const respaced = indexOf(encodeState(state));
  if (respaced >= 0 || createsOfRun(state, run).length === 0) return respaced;
  // Or another order of keys. A stock engine would have dropped this run's list, and rewild would have moved the serial.
  // Of several tries under one serial the first is safe, since an edit that is replayed twice changes nothing.
  return records.findIndex((record) => record.kind === "checkpoint" && record.serial === state.serial);
}
