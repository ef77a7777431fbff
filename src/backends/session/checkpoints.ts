import type { Clock } from "../../base/clock.js";
import { messageOf, problem, warning, type Diagnostic } from "../../base/diagnostic.js";
import { decodeState, encodeState } from "../../state/format.js";
import { addToHistory, type HistoryPlace } from "../../state/history/history.js";
import { hashOf, type JournalRecord } from "../../state/journal/journal-format.js";
import { digestOf } from "../../state/sameness.js";
import type { State } from "../../state/state.js";
import type { StateStore } from "../backend.js";
import type { Snapshot } from "../snapshot.js";
import { StateTakenError } from "./held-lock.js";

export type CheckpointPlace = HistoryPlace & Readonly<{ store: StateStore; backend: string; clock: Clock }>;

/** A state to write, which nothing changes afterwards. `stored` is called once the backend is known to have it. */
export type Draft = Readonly<{ state: State; stored: () => void }>;

type Attempt = Draft & Readonly<{ hash: string }>;

/** Writes whole states to the store, each only over the one that this run last read or wrote. */
export class Checkpoints {
  readonly warnings: Diagnostic[] = [];
  /** What the store holds. */
  private saved: State | undefined;
  private savedHash: string | undefined;
  /** Writes that failed, and yet may have arrived. */
  private doubtful: Attempt[] = [];
  /** The state before this run, until it has been backed up. */
  private previous: Snapshot | undefined;
  private inHistory = false;

  constructor(
    private readonly place: CheckpointPlace,
    snapshot: Snapshot | undefined,
    private readonly note: (record: JournalRecord) => void,
    private readonly damaged?: Buffer,
  ) {
    this.previous = snapshot;
    this.saved = snapshot?.state;
  }

  get serial(): number {
    return this.saved?.serial ?? 0;
  }

  get hash(): string {
    return (this.savedHash ??= hashOf(this.previous?.plain));
  }

  /** The states that the store may hold, if nobody else has written. */
  get possible(): State[] {
    return [...(this.saved ? [this.saved] : []), ...this.doubtful.map(({ state }) => state)];
  }

  /** Throws a `StateTakenError` when someone else has written. Gives how long it kept the process busy. */
  async verify(): Promise<number> {
    const { store, clock } = this.place;
    if (await store.isUntouched?.()) return 0;
    const stored = await store.read();
    const start = clock.now();
    // Writing where nothing is left overwrites nobody's work.
    if (stored?.length && !this.damaged?.equals(stored)) await this.recognise(stored);
    return clock.now() - start;
  }

  /** One try, after `verify`. `take` gives the state at the last moment. Gives how long it kept the process busy. */
  async write(take: () => Draft): Promise<number> {
    const { store, cipher, clock } = this.place;
    await this.keepPrevious();
    const start = clock.now();
    const draft = take();
    const { lineage, serial } = draft.state;
    const plain = encodeState(draft.state);
    const attempt = { ...draft, hash: hashOf(plain) };
    this.note({ kind: "checkpoint", serial, hash: attempt.hash });
    this.doubtful.push(attempt);
    const written = store.write(cipher.seal(plain, { lineage, serial }), { lineage, serial });
    const costMs = clock.now() - start;
    try {
      await written;
      this.accept(attempt);
    } catch (error) {
      // Only the answer may have been lost.
      await Promise.allSettled([this.verify()]);
      if (this.saved !== attempt.state) throw error;
    }
    return costMs;
  }

  private accept(attempt: Attempt): void {
    // The record speaks of the last checkpoint only.
    if (attempt === this.doubtful.at(-1)) this.note({ kind: "saved" });
    this.doubtful = [];
    this.saved = attempt.state;
    this.savedHash = attempt.hash;
    attempt.stored();
  }

  private async recognise(stored: Buffer): Promise<void> {
    const { store, cipher } = this.place;
    const { plain } = await cipher.open(stored, store.location);
    const hash = hashOf(plain);
    if (hash === this.hash) return;
    const exact = this.doubtful.findLast((attempt) => attempt.hash === hash);
    if (exact) return this.accept(exact);
    // Other bytes alone prove nothing, since some servers lay the JSON out anew.
    const found = decodeState(plain, store.location);
    const candidates = this.doubtful.filter(({ state }) => !differenceBetween(state, found));
    const digest = candidates.length > 0 && digestOf(found);
    const own = candidates.findLast(({ state }) => digestOf(state) === digest);
    if (own) return this.accept(own);
    const difference = differenceBetween(this.saved, found);
    if (!difference) return;
    const detail = `Someone else wrote ${store.location} during this run: ${difference}.`;
    throw new StateTakenError([problem("state-changed", "The state was changed by another run", detail)]);
  }

  private async keepPrevious(): Promise<void> {
    if (!this.previous) return;
    const { store, cipher, backend } = this.place;
    const { state, stored, plain, outdated } = this.previous;
    const copy = outdated && cipher.encrypts ? cipher.seal(plain, state) : stored;
    if (!this.inHistory) {
      this.inHistory = true;
      try {
        await addToHistory(this.place, state, backend === "local" || cipher.encrypts ? copy : undefined);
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

function differenceBetween(ours: State | undefined, { lineage, serial, objects }: State): string | undefined {
  if (!ours) return `it had no state, and now has one of serial ${serial}`;
  if (lineage !== ours.lineage) return "it has another lineage";
  if (serial !== ours.serial) return `it has serial ${serial}, not ${ours.serial}`;
  const isSame = objects.size === ours.objects.size && [...ours.objects.keys()].every((key) => objects.has(key));
  return isSame ? undefined : "it has other objects under the same serial";
}
