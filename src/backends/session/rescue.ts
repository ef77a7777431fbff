import { join } from "node:path";
import { formatInstance } from "../../addresses/instance.js";
import { messageOf, problem, withNext, type Diagnostic } from "../../base/diagnostic.js";
import type { Cipher } from "../../state/cipher.js";
import type { Disk } from "../../state/disk.js";
import { applyEdit } from "../../state/edit.js";
import { encodeState } from "../../state/format.js";
import { digestOf, missingFrom } from "../../state/sameness.js";
import { entriesOf, setEntries, type Section } from "../../state/sections.js";
import type { State, StoredObject } from "../../state/state.js";
import { addCreates, isSettledRun, runOf, unknownCreates } from "../../state/unknown-creates.js";
import type { StateSession } from "../session.js";

/** Only a rescue file has this section. By run, it holds the digests of the states that the file may replace. */
const RESCUED: Section<readonly string[]> = {
  name: "rescued",
  read: (data) => (Array.isArray(data) ? data.filter((item) => typeof item === "string") : undefined),
};

export type RescuePlace = Readonly<{ disk: Disk; dir: string; cipher: Cipher }>;

export type Rescue = Readonly<{
  state: State;
  /** What the backend may hold, if nobody else has written. */
  replaces: readonly State[];
  run: string;
  /** Whether another run has the state, which a push would overwrite. */
  taken: boolean;
  /** The journal, if it holds all that this run did. */
  journal: string | undefined;
}>;

/** Keeps a state that the backend does not have in a local file, and says what to do with it. */
export async function rescueState({ disk, dir, cipher }: RescuePlace, rescue: Rescue): Promise<Diagnostic> {
  const { state, replaces, run, taken, journal } = rescue;
  let name = "errored.tfstate";
  const summary = "Failed to save state";
  try {
    // An earlier one may be the only record of another run's objects.
    for (let count = 2; (await disk.size(join(dir, name))) !== undefined; count++) name = `errored-${count}.tfstate`;
    applyEdit(state, setEntries(RESCUED, [[run, replaces.map(digestOf)]]));
    await disk.write(join(dir, name), cipher.seal(encodeState(state), state));
  } catch (error) {
    const advice = journal
      ? `What this run did is in ${journal}. Keep that file: the next run in this folder recovers from it.`
      : "Nor could the journal be written in full, so check the steps that this run finished last against state.";
    return problem("state-not-saved", summary, `${name} could not be written either: ${messageOf(error)}\n\n${advice}`);
  }
  const detail = `The backend does not have this run's changes. The whole state is in ${name}.`;
  const found = problem("state-not-saved", summary, detail);
  if (!taken)
    return withNext(
      found,
      "Before any run elsewhere, and once the backend takes writes again, push it",
      "state",
      "push",
      name,
    );
  const compare = withNext(
    found,
    "Another run has the state. To compare the file with what that run wrote",
    "state",
    "pull",
  );
  return withNext(compare, "To push the file, unless that would drop objects of the other run", "state", "push", name);
}

/** What a push of a rescue file would do to the stored state. */
export type RescuePush = Readonly<{
  /** Whether the backend still holds what the run that wrote the file left there. */
  isUntouched: boolean;
  /** The objects of other runs that the file lacks. */
  dropped: readonly StoredObject[];
}>;

/**
 * Makes `pushed` ready to take the place of the session's state: it keeps the creates of unknown outcome that it does not account
 * for. Undefined unless it is a rescue file.
 */
export function preparePush(pushed: State, { state: stored, recovery }: StateSession): RescuePush | undefined {
  const rescued = entriesOf(pushed, RESCUED);
  pushed.sections.delete(RESCUED.name);
  const open = unknownCreates(stored).filter(
    (create) =>
      !rescued.has(runOf(create)) &&
      !(rescued.size > 0 && isSettledRun(pushed, runOf(create))) &&
      (create.replaces || !pushed.objects.has(formatInstance(create.address))),
  );
  applyEdit(pushed, addCreates(open));
  if (rescued.size === 0) return undefined;
  // A journal is replayed only onto what its run left.
  const isUntouched =
    rescued.has(recovery.replayedRun ?? "") || [...rescued.values()].flat().includes(digestOf(stored));
  return { isUntouched, dropped: isUntouched ? [] : missingFrom(pushed, stored.objects.values()) };
}
