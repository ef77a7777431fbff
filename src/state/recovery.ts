import { join } from "node:path";
import { objectKey } from "../addresses/instance.js";
import { warning, type Diagnostic } from "../base/diagnostic.js";
import { parseJson, textField } from "../config/json.js";
import { applyEdit } from "./edit.js";
import { encodeState } from "./format.js";
import { decodeHeader, decodeRecords, hashOf, type JournalOwner, type JournalRecord } from "./journal-format.js";
import { JOURNAL_SUFFIX, journalFolder, type JournalPlace } from "./journal.js";
import { State, type StoredObject } from "./state.js";

/** A journal that holds nothing beyond the recovered state, save creates of unknown outcome. */
export type SpentJournal = Readonly<{ path: string; unknownCreates: readonly string[] }>;

export type Recovery = Readonly<{
  /** Whether edits were replayed, so that the state is now ahead of the backend. */
  changed: boolean;
  spent: readonly SpentJournal[];
  warnings: readonly Diagnostic[];
}>;

export type RecoveryPlace = Omit<JournalOwner, "lineage"> & JournalPlace;

const listed = (names: readonly string[]): string => names.map((name) => `  ${name}`).join("\n");

function unknownCreatesIn(records: readonly JournalRecord[]): string[] {
  const open = new Map<number, string>();
  for (const record of records) {
    if (record.kind === "intent" && record.action === "create") open.set(record.id, record.object);
    else if (record.kind === "edit" && record.settles !== undefined) open.delete(record.settles);
  }
  return [...open.values()];
}

function replay(records: readonly JournalRecord[], from: number, state: State): boolean {
  let changed = false;
  for (const record of records.slice(from)) if (record.kind === "edit" && applyEdit(state, record.edit)) changed = true;
  return changed;
}

/**
 * Two records that share one of these are of one object: one that has moved, or one that has changed where it is.
 * An id alone is not enough, since ids repeat across accounts, and some types have the same one in every object.
 */
function fingerprints({ address, attributes, attributesFlat }: StoredObject): string[] {
  const whole = `${address.type} ${attributes ?? JSON.stringify(attributesFlat)}`;
  const id = attributes === undefined ? attributesFlat?.id : textField(parseJson(attributes), "id");
  return id ? [whole, `${objectKey(address)} ${id}`] : [whole];
}

/** The objects that never reached the backend, as far as the journal knows, and that `state` does not hold. */
function knownOnlyTo(records: readonly JournalRecord[], state: State): string[] {
  const lastSaved = records.findLastIndex(({ kind }) => kind === "saved");
  const checkpoint = records.findLastIndex(({ kind }, index) => kind === "checkpoint" && index < lastSaved);
  const unsaved = new State();
  replay(records, checkpoint + 1, unsaved);
  if (unsaved.objects.size === 0) return [];
  const held = new Set([...state.objects.values()].flatMap(fingerprints));
  return [...unsaved.objects]
    .filter(([, object]) => object.address.mode === "managed" && !fingerprints(object).some((one) => held.has(one)))
    .map(([key]) => key);
}

function unreadable(path: string, line: number): Diagnostic {
  return warning(
    "unreadable-state",
    "A journal cannot be read",
    `${path} is damaged at line ${line}, or was encrypted with another key. An interrupted run wrote it, and what ` +
      "it did from there on may be missing from state. Check for objects that it left, then delete the file.",
  );
}

function notReplayed(path: string, objects: readonly string[]): Diagnostic {
  return warning(
    "journal-not-replayed",
    "An interrupted run left objects that are not in state",
    "The state has changed since that run, so its journal was not replayed. These objects may still exist:\n\n" +
      `${listed(objects)}\n\nTheir attributes are in ${path}. Import or delete them, then delete that file.`,
  );
}

function unknownOutcome(objects: readonly string[]): Diagnostic {
  return warning(
    "create-outcome-unknown",
    "Creates of unknown outcome",
    "An earlier run asked for these objects and never got the answer, so they may exist without being in state:\n\n" +
      `${listed(objects)}\n\nLook for each one, and import or delete it if it exists.`,
  );
}

/** The index of the journal's last checkpoint that is this state, or -1. */
function findCheckpoint(records: readonly JournalRecord[], state: State, plain: Buffer | undefined): number {
  const indexOf = (bytes: Buffer | undefined): number => {
    const hash = hashOf(bytes);
    return records.findLastIndex((record) => record.kind === "checkpoint" && record.hash === hash);
  };
  const exact = indexOf(plain);
  // A server or a checkout may have given the text other spacing since it was written.
  return exact < 0 && plain ? indexOf(encodeState(state)) : exact;
}

/** Newest first. One that its run has just removed is left out. */
async function* journalsIn({ disk, dataDir }: JournalPlace): AsyncGenerator<Readonly<{ path: string; bytes: Buffer }>> {
  const folder = journalFolder(dataDir);
  const names = (await disk.list(folder)).filter((name) => name.endsWith(JOURNAL_SUFFIX));
  for (const name of names.sort().reverse()) {
    const path = join(folder, name);
    const bytes = await disk.read(path);
    if (bytes) yield { path, bytes };
  }
}

/**
 * Replays what interrupted runs journalled onto `state`, which was read from `plain`. Writes nothing.
 * A replay moves the serial on, so that a plan saved before the interrupted run is seen to be stale.
 */
export async function recover(state: State, plain: Buffer | undefined, place: RecoveryPlace): Promise<Recovery> {
  const spent: SpentJournal[] = [];
  const warnings: Diagnostic[] = [];
  const unknown = new Set<string>();
  let changed = false;
  for await (const { path, bytes } of journalsIn(place)) {
    const header = decodeHeader(bytes, path);
    if (header === "damaged") warnings.push(unreadable(path, 1));
    if (header === "damaged" || header === "torn") continue;
    const isHere =
      header.backend === place.backend && header.location === place.location && header.workspace === place.workspace;
    // The same lineage in another place is a copy of this state, or this state before it was migrated.
    if (!isHere && header.lineage !== state.lineage) continue;

    const { records, unreadableLine } = decodeRecords(bytes, header, place.cipher);
    if (unreadableLine !== undefined) warnings.push(unreadable(path, unreadableLine));
    const unknownCreates = unknownCreatesIn(records);
    for (const object of unknownCreates) unknown.add(object);

    const hasCheckpoints = records.some(({ kind }) => kind === "checkpoint");
    // After one replay the state is no longer the one that an older journal began from.
    const checkpoint = isHere && hasCheckpoints && !changed ? findCheckpoint(records, state, plain) : -1;
    if (checkpoint >= 0 && replay(records, checkpoint, state)) {
      changed = true;
      state.lineage = header.lineage;
      state.serial++;
      warnings.push(
        warning(
          "run-recovered",
          "Recovered an interrupted run",
          "The steps that it finished were read from its journal.",
        ),
      );
    }

    const strays = checkpoint < 0 ? knownOnlyTo(records, state) : [];
    const isNeededElsewhere = !isHere && hasCheckpoints;
    if (strays.length > 0) warnings.push(notReplayed(path, strays));
    else if (unreadableLine === undefined && !isNeededElsewhere) spent.push({ path, unknownCreates });
  }
  if (unknown.size > 0) warnings.push(unknownOutcome([...unknown]));
  return { changed, spent, warnings };
}
