import { formatInstance } from "../../addresses/instance.js";
import { warning, withNext, type Diagnostic } from "../../base/diagnostic.js";
import { applyEdit } from "../edit.js";
import { decodeHeader, decodeRecords, type JournalOwner, type JournalRecord } from "./journal-format.js";
import { journalledRuns, journalPath, type JournalPlace } from "./journal.js";
import { createsIn, findCheckpoint, knownOnlyTo, replay, type IsStateOnly } from "./replay.js";
import { entriesOf } from "../sections.js";
import { keyOf, type State, type StoredObject } from "../state.js";
import {
  addCreates,
  createsOfRun,
  isSettledRun,
  removeCreates,
  UNKNOWN_CREATES,
  type UnknownCreate,
} from "../unknown-creates.js";

/** A journal that could not be replayed, with the objects that only it knows. */
export type StrayObjects = Readonly<{ path: string; objects: readonly StoredObject[] }>;

export type Recovery = Readonly<{
  /** Whether the state is now ahead of the backend. */
  changed: boolean;
  /** The run whose journal was replayed, if any. */
  replayedRun: string | undefined;
  /** The runs whose journals hold nothing beyond the recovered state. */
  spent: readonly string[];
  strays: readonly StrayObjects[];
  /** The runs that have a journal here, by whether they are still going. */
  runs: ReadonlyMap<string, "running" | "dead">;
  warnings: readonly Diagnostic[];
}>;

export type RecoveryPlace = Omit<JournalOwner, "lineage"> & JournalPlace & Readonly<{ isStateOnly?: IsStateOnly }>;

function unreadable(path: string, line: number): Diagnostic {
  return warning(
    "unreadable-state",
    "A journal cannot be read",
    `${path} is damaged at line ${line}, or was encrypted with another key. An interrupted run wrote it, and what ` +
      "it did from there on may be missing from state. Check for objects that it left, then delete the file.",
  );
}

function notReplayed({ path, objects }: StrayObjects): Diagnostic {
  const detail =
    "The state has changed since that run, so its journal was not replayed. These objects may still exist:\n\n" +
    `${objects.map((object) => `  ${keyOf(object)}`).join("\n")}\n\n` +
    `Their attributes are in ${path}. Delete that file once they are in state or gone.`;
  const found = warning("journal-not-replayed", "An interrupted run left objects that are not in state", detail);
  return withNext(found, "To put back those that are alive", "leaks", "-restore");
}

const RECOVERED = warning(
  "run-recovered",
  "Recovered an interrupted run",
  "The steps that it finished were read from its journal.",
);

/** Leaves named only the creates that the journal has no answer to. */
function correctList(state: State, records: readonly JournalRecord[], run: string, isWhole: boolean): boolean {
  const { open, made } = createsIn(records, run);
  const sent = new Set(open.map(({ key }) => key));
  // A listed create that a whole journal has no open intent for was answered, or never sent.
  const answered = createsOfRun(state, run).filter(
    ({ key, address }) => !sent.has(key) && (isWhole || made.has(formatInstance(address))),
  );
  const removed = applyEdit(state, removeCreates(answered));
  return addMissing(state, open) || removed;
}

function addMissing(state: State, creates: readonly UnknownCreate[]): boolean {
  const listed = entriesOf(state, UNKNOWN_CREATES);
  return applyEdit(state, addCreates(creates.filter(({ key }) => !listed.has(key))));
}

/** Names in a state that has moved on each create of the journal that it does not account for. */
function nameCreates(
  state: State,
  records: readonly JournalRecord[],
  run: string,
  strays: readonly StoredObject[],
): boolean {
  if (isSettledRun(state, run)) return false;
  const { open, made } = createsIn(records, run);
  const lost = [...open, ...strays.flatMap(({ address }) => made.get(formatInstance(address)) ?? [])];
  return addMissing(
    state,
    lost.filter(({ address, replaces }) => replaces || !state.objects.has(formatInstance(address))),
  );
}

/**
 * Replays what interrupted runs journalled onto `state`, which was read from `plain`. Writes nothing.
 * A change moves the serial on, so that a plan saved before the interrupted run is seen to be stale.
 */
export async function recover(state: State, plain: Buffer | undefined, place: RecoveryPlace): Promise<Recovery> {
  const { disk, isStateOnly = () => false } = place;
  const found = await journalledRuns(place);
  const [spent, strays, warnings]: [string[], StrayObjects[], Diagnostic[]] = [[], [], []];
  const runs = new Map<string, "running" | "dead">();
  // What is matched with each journal's checkpoints, while `state` gathers what the journals say.
  let stored: State | undefined = found.length > 0 ? state.clone() : undefined;
  let changed = false;
  let replayedRun: string | undefined;

  for (const run of found) {
    const path = journalPath(place, run);
    // In this order, since a run locks its journal before it writes to it, and removes it before it lets go.
    if (!(await disk.size(path))) continue;
    runs.set(run, (await disk.isOpen(path)) ? "running" : "dead");
    const bytes = runs.get(run) === "dead" ? await disk.read(path) : undefined;
    const header = bytes && decodeHeader(bytes, path);
    if (header === "damaged") warnings.push(unreadable(path, 1));
    if (!bytes || typeof header !== "object") continue;
    const isHere =
      header.backend === place.backend && header.location === place.location && header.workspace === place.workspace;
    // The same lineage in another place is a copy of this state, or this state before it was migrated.
    if (!isHere && header.lineage !== state.lineage) continue;

    const { records, unreadableLine } = await decodeRecords(bytes, header, place.cipher);
    const isWhole = unreadableLine === undefined;
    if (!isWhole) warnings.push(unreadable(path, unreadableLine));
    const hasCheckpoints = records.some(({ kind }) => kind === "checkpoint");
    const checkpoint = isHere && hasCheckpoints && stored ? findCheckpoint(records, stored, plain, run) : -1;
    const objects = checkpoint < 0 ? knownOnlyTo(records, state).filter((object) => !isStateOnly(object)) : [];
    const replayed = checkpoint >= 0 && replay(records, checkpoint, state, isStateOnly);
    const corrected = checkpoint >= 0 && correctList(state, records, run, isWhole);
    if (replayed || corrected) {
      // The state is no longer the one that an older journal began from.
      stored = undefined;
      replayedRun = run;
      changed = true;
      state.lineage = header.lineage;
      warnings.push(RECOVERED);
    } else if (checkpoint < 0 && nameCreates(state, records, run, objects)) {
      changed = true;
      state.lineage ||= header.lineage;
    }

    if (objects.length > 0) strays.push({ path, objects });
    const isNeededElsewhere = !isHere && hasCheckpoints;
    if (objects.length === 0 && isWhole && !isNeededElsewhere) spent.push(run);
  }
  if (changed) state.serial++;
  return { changed, replayedRun, spent, strays, runs, warnings: [...warnings, ...strays.map(notReplayed)] };
}
