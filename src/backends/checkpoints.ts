import type { Clock } from "../base/clock.js";
import { DiagnosticError, messageOf, problem, warning, type Diagnostic } from "../base/diagnostic.js";
import type { Cipher } from "../state/cipher.js";
import type { Disk } from "../state/disk.js";
import { encodeState } from "../state/format.js";
import { addToHistory, encryptHistory } from "../state/history.js";
import { hashOf, type JournalRecord } from "../state/journal-format.js";
import type { Stamp, State } from "../state/state.js";
import type { StateStore } from "./backend.js";
import { openSnapshot, type Snapshot } from "./snapshot.js";

/** Another run has the lock or has written, so no write may follow, however long we wait. */
export class StateTakenError extends DiagnosticError {}

export type CheckpointPlace = Readonly<{
  store: StateStore;
  cipher: Cipher;
  clock: Clock;
  disk: Disk;
  dataDir: string;
  workspace: string;
  locked: boolean;
}>;

/** Writes whole states to the store, each only over the one that this run last read or wrote. */
export class Checkpoints {
  readonly warnings: Diagnostic[] = [];
  lockLost = false;
  /** How long the last write kept the process busy. */
  costMs = 0;
  /** What the store holds. */
  private saved: Stamp | undefined;
  private savedKeys: readonly string[];
  private savedHash: string | undefined;
  /** Writes that failed, and yet may have arrived. */
  private readonly doubtful = new Set<string>();
  /** The state before this run, until it has been backed up. */
  private previous: Snapshot | undefined;
  private inHistory = false;

  constructor(
    private readonly place: CheckpointPlace,
    snapshot: Snapshot | undefined,
  ) {
    this.previous = snapshot;
    this.saved = snapshot && { lineage: snapshot.state.lineage, serial: snapshot.state.serial };
    this.savedKeys = [...(snapshot?.state.objects.keys() ?? [])];
  }

  get serial(): number {
    return this.saved?.serial ?? 0;
  }

  get hash(): string {
    return (this.savedHash ??= hashOf(this.previous?.plain));
  }

  /** Throws a `StateTakenError` when the state is no longer this run's to write. */
  async verify(): Promise<void> {
    const { store, cipher, locked } = this.place;
    if (locked && !(await store.holdsLock())) {
      this.lockLost = true;
      const detail = `The lock on ${store.location} was released or taken by someone else during this run.`;
      throw new StateTakenError([problem("state-lock-lost", "The state lock was lost", detail)]);
    }
    if (await store.isUntouched?.()) return;
    const stored = await store.read();
    // Writing where nothing is left overwrites nobody's work.
    if (!stored?.length) return;
    const hash = hashOf(cipher.open(stored, store.location).plain);
    if (hash === this.hash || this.doubtful.has(hash)) return;
    // Other bytes alone prove nothing, since some servers lay the JSON out anew.
    const difference = this.differenceIn(openSnapshot(stored, cipher, store.location).state);
    if (!difference) return;
    const detail = `Someone else wrote ${store.location} during this run: ${difference}.`;
    throw new StateTakenError([problem("state-changed", "The state was changed by another run", detail)]);
  }

  /** One try. `take` gives the state at the last moment, and `note` journals the checkpoint. */
  async write(take: () => { state: State; serial: number }, note: (record: JournalRecord) => void): Promise<void> {
    const { store, cipher, clock } = this.place;
    await this.verify();
    await this.keepPrevious();
    const start = clock.now();
    const { state, serial } = take();
    const stamp = { lineage: state.lineage, serial };
    const plain = encodeState(state, stamp);
    const hash = hashOf(plain);
    const keys = [...state.objects.keys()];
    const sealed = cipher.seal(plain, stamp);
    this.costMs = clock.now() - start;
    note({ kind: "checkpoint", serial, hash });
    this.doubtful.add(hash);
    await store.write(sealed, stamp);
    note({ kind: "saved" });
    this.doubtful.clear();
    this.saved = stamp;
    this.savedKeys = keys;
    this.savedHash = hash;
  }

  private differenceIn({ lineage, serial, objects }: State): string | undefined {
    const { saved, savedKeys } = this;
    if (!saved) return `it had no state, and now has one of serial ${serial}`;
    if (lineage !== saved.lineage) return "it has another lineage";
    if (serial !== saved.serial) return `it has serial ${serial}, not ${saved.serial}`;
    const isSame = objects.size === savedKeys.length && savedKeys.every((key) => objects.has(key));
    return isSame ? undefined : "it has other objects under the same serial";
  }

  private async keepPrevious(): Promise<void> {
    if (!this.previous) return;
    const { store, cipher } = this.place;
    const { stored, plain, outdated } = this.previous;
    const copy = outdated && cipher.encrypts ? cipher.seal(plain, this.saved) : stored;
    if (!this.inHistory) {
      this.inHistory = true;
      try {
        if (cipher.encrypts) await encryptHistory(this.place);
        await addToHistory(this.place, copy, this.serial);
      } catch (error) {
        this.warnings.push(
          warning("history-not-written", "The earlier state was not added to the history", messageOf(error)),
        );
      }
    }
    await store.backUp?.(copy);
    // The hash is worked out from `previous` when first needed, which must be now.
    this.savedHash = this.hash;
    this.previous = undefined;
  }
}
