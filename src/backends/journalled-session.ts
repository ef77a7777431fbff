import { randomUUID } from "node:crypto";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { objectKey } from "../addresses/instance.js";
import { systemClock, type Clock } from "../base/clock.js";
import { DiagnosticError, messageOf, problem, type Diagnostic } from "../base/diagnostic.js";
import type { Cipher } from "../state/cipher.js";
import { systemDisk, type Disk } from "../state/disk.js";
import { applyEdit, editBetween, type Intent, type StateEdit } from "../state/edit.js";
import { encodeState } from "../state/format.js";
import type { JournalOwner, JournalRecord } from "../state/journal-format.js";
import { Journal, retireJournal } from "../state/journal.js";
import { recover, type SpentJournal } from "../state/recovery.js";
import { State } from "../state/state.js";
import type { StateStore } from "./backend.js";
import { Checkpoints, StateTakenError } from "./checkpoints.js";
import { acquireLock, pause, releaseLock } from "./lock.js";
import { rescueState } from "./rescue.js";
import type { StateSession } from "./session.js";
import { readSnapshot, type Snapshot } from "./snapshot.js";

const CHECKPOINT_DELAY_MS = 2000;
/** Waiting this many times as long as a checkpoint took keeps their total cost a fixed share of the run. */
const REST_PER_COST = 10;
const DEFAULT_RETRY_MS = 5 * 60_000;
/** Whoever sent the interrupt may soon send a kill. */
const RETRY_AFTER_INTERRUPT_MS = 5000;
const FIRST_RETRY_WAIT_MS = 250;
const LONGEST_RETRY_WAIT_MS = 8000;

export type SessionOptions = Readonly<{
  store: StateStore;
  /** The backend's type. */
  backend: string;
  workspace: string;
  dir: string;
  dataDir: string;
  cipher: Cipher;
  operation: string;
  /** For all timers and waits. */
  clock?: Clock;
  /** For the journal, the history and the rescue file. */
  disk?: Disk;
  readOnly?: boolean;
  /** Makes `replace` write even a state that did not change. */
  alwaysWrite?: boolean;
  lock?: boolean;
  lockTimeoutMs?: number;
  retryForMs?: number;
  checkpointDelayMs?: number;
  signal?: AbortSignal;
  notify?: (message: string) => void;
  warn: (diagnostic: Diagnostic) => void;
  /** Called last of all by `close`. */
  release?: () => Promise<void>;
}>;

type Options = SessionOptions & Readonly<{ clock: Clock; disk: Disk }>;

function diagnosticsOf(error: unknown, summary: string): readonly Diagnostic[] {
  return error instanceof DiagnosticError ? error.diagnostics : [problem("state-not-saved", summary, messageOf(error))];
}

/** Several stacks may share a data directory, so there a relative path starts from the folder that holds it. */
function locationInJournal({ backend, store, dir, dataDir }: SessionOptions): string {
  const isRelative = backend === "local" && !isAbsolute(store.location);
  return isRelative ? relative(dirname(dataDir), resolve(dir, store.location)) : store.location;
}

export class JournalledSession implements StateSession {
  state: State;
  readonly exists: boolean;
  readonly location: string;
  private readonly stopper = new AbortController();
  readonly broken = this.stopper.signal;
  private readonly problems: Diagnostic[] = [];
  private readonly checkpoints: Checkpoints;
  /** Whether the stored form is due to be written even without a change. */
  private rewrite: boolean;

  private journal: Journal | undefined;
  private journalFailed = false;
  /** Kept for their creates of unknown outcome, until a run that changes state has named them. */
  private earlierJournals: readonly SpentJournal[] = [];
  private intents = 0;
  private readonly openCreates = new Map<number, string>();
  private verified: Promise<void> | undefined;

  private changes = 0;
  private savedChanges = 0;
  private leastSerial = 0;
  private cancelTimer: (() => void) | undefined;
  private saving: Promise<void> | undefined;
  /** Why state cannot be saved: the backend keeps refusing, or another run has it. */
  private failure: "refused" | "taken" | undefined;
  private closing: Promise<readonly Diagnostic[]> | undefined;

  /** Locks, reads and recovers. A run that may write saves what it recovered at once, so that journals never nest. */
  static async open(given: SessionOptions): Promise<JournalledSession> {
    const options = { ...given, clock: given.clock ?? systemClock, disk: given.disk ?? systemDisk };
    const { store, cipher, lock = true } = options;
    const lockId = lock ? await acquireLock(store, { ...options, timeoutMs: options.lockTimeoutMs }) : undefined;
    try {
      const snapshot = await readSnapshot(store, cipher);
      const state = snapshot?.state.clone() ?? new State();
      const recovery = await recover(state, snapshot?.plain, { ...options, location: locationInJournal(options) });
      recovery.warnings.forEach(options.warn);
      const session = new JournalledSession(options, lockId, state, snapshot, recovery.changed);
      if (!options.readOnly) await session.adopt(recovery.changed, recovery.spent);
      return session;
    } catch (error) {
      if (lockId) (await releaseLock(store, lockId)).forEach(options.warn);
      throw error;
    }
  }

  private constructor(
    private readonly options: Options,
    private readonly lockId: string | undefined,
    state: State,
    snapshot: Snapshot | undefined,
    recovered: boolean,
  ) {
    this.state = state;
    this.exists = snapshot !== undefined || recovered;
    this.location = options.store.location;
    this.rewrite = !snapshot || snapshot.outdated || options.alwaysWrite === true;
    const locked = lockId !== undefined;
    this.checkpoints = new Checkpoints({ ...options, locked }, options.readOnly ? undefined : snapshot);
  }

  replace(state: State): void {
    const edit = editBetween(this.state, state);
    const { lineage, serial } = this.state;
    this.state = Object.assign(state.clone(), { lineage, serial });
    if (edit) this.note({ kind: "edit", edit });
    if (edit || this.rewrite) this.changed();
    this.rewrite = false;
  }

  /** Takes another state with its lineage, to be saved under `serial` or later. It is not journalled. */
  overwrite(state: State, serial: number): void {
    this.state = state.clone();
    this.leastSerial = serial;
    this.changed();
  }

  async verify(): Promise<void> {
    await (this.verified ??= this.checkpoints.verify().catch((error: unknown) => this.noticeTaken(error)));
    this.broken.throwIfAborted();
  }

  async intend({ action, address, deposed }: Intent): Promise<number> {
    await this.verify();
    const id = ++this.intents;
    const object = objectKey(address, deposed);
    this.note({ kind: "intent", id, action, object });
    if (action === "create") await this.journal?.sync().catch((error: unknown) => this.loseJournal(error));
    // The call will not be made, so its outcome is known.
    if (this.broken.aborted) this.record({}, id);
    this.broken.throwIfAborted();
    if (action === "create") this.openCreates.set(id, object);
    return id;
  }

  record(edit: StateEdit, settles?: number): void {
    const changed = applyEdit(this.state, edit);
    if (changed || settles !== undefined) this.note({ kind: "edit", edit: changed ? edit : {}, settles });
    if (settles !== undefined) this.openCreates.delete(settles);
    if (changed) this.changed();
  }

  close(): Promise<readonly Diagnostic[]> {
    return (this.closing ??= this.finish());
  }

  private get unsaved(): boolean {
    return this.changes > this.savedChanges;
  }

  private get owner(): JournalOwner {
    const { backend, workspace } = this.options;
    return { backend, location: locationInJournal(this.options), workspace, lineage: this.state.lineage };
  }

  /** Saves what earlier journals held, and then retires them. */
  private async adopt(recovered: boolean, spent: readonly SpentJournal[]): Promise<void> {
    if (recovered) {
      this.changes++;
      await this.save();
      this.broken.throwIfAborted();
      // Recovery is no change of this run's own.
      this.changes = this.savedChanges = 0;
      this.rewrite = false;
    }
    for (const { path, unknownCreates } of spent) {
      await retireJournal(this.options, path, this.owner, unknownCreates);
    }
    this.earlierJournals = spent;
  }

  private stop(diagnostics: readonly Diagnostic[]): void {
    this.problems.push(...diagnostics);
    this.stopper.abort(new DiagnosticError(diagnostics));
  }

  /** Any other failure to reach the backend is left to the retries of the next checkpoint. */
  private noticeTaken(error: unknown): void {
    if (!(error instanceof StateTakenError) || this.failure === "taken") return;
    this.failure = "taken";
    this.stop(error.diagnostics);
  }

  private loseJournal(error: unknown): void {
    if (this.journalFailed) return;
    this.journalFailed = true;
    const detail = `${messageOf(error)}\n\nNo more changes were started, since a crash could have lost them.`;
    this.stop([problem("journal-not-written", "Failed to write the journal", detail)]);
  }

  private note(record: JournalRecord): void {
    if (this.journalFailed || this.options.readOnly) return;
    try {
      if (!this.journal) {
        this.state.lineage ||= randomUUID();
        this.journal = new Journal(this.options, this.owner);
        this.journal.append({ kind: "checkpoint", serial: this.checkpoints.serial, hash: this.checkpoints.hash });
      }
      this.journal.append(record);
    } catch (error) {
      this.loseJournal(error);
    }
  }

  private changed(): void {
    if (this.options.readOnly) return;
    this.state.lineage ||= randomUUID();
    this.changes++;
    this.schedule();
  }

  private schedule(): void {
    if (this.cancelTimer || this.saving || this.closing || this.failure || !this.unsaved) return;
    const { checkpointDelayMs = CHECKPOINT_DELAY_MS } = this.options;
    const checkpoint = (): void => {
      this.cancelTimer = undefined;
      this.saving = this.save().then(() => {
        this.saving = undefined;
        this.schedule();
      });
    };
    this.cancelTimer = this.options.clock.after(
      Math.max(checkpointDelayMs, REST_PER_COST * this.checkpoints.costMs),
      checkpoint,
    );
  }

  private get nextSerial(): number {
    return Math.max(this.checkpoints.serial + 1, this.leastSerial);
  }

  private async saveOnce(): Promise<void> {
    let changes = 0;
    await this.checkpoints.write(
      () => {
        changes = this.changes;
        return { state: this.state, serial: this.nextSerial };
      },
      (record) => this.journal && this.note(record),
    );
    this.savedChanges = changes;
    this.state.serial = this.checkpoints.serial;
  }

  /** Never rejects: a failure that lasts breaks the session. */
  private async save(): Promise<void> {
    const { retryForMs = DEFAULT_RETRY_MS, clock, signal, notify } = this.options;
    const start = clock.now();
    for (let tries = 0; ; tries++) {
      try {
        return await this.saveOnce();
      } catch (error) {
        if (error instanceof StateTakenError) return this.noticeTaken(error);
        if (this.failure) return;
        const allowedMs = signal?.aborted ? Math.min(retryForMs, RETRY_AFTER_INTERRUPT_MS) : retryForMs;
        const remainingMs = start + allowedMs - clock.now();
        if (remainingMs <= 0) {
          this.failure = "refused";
          return this.stop(diagnosticsOf(error, "Failed to write state"));
        }
        if (tries === 0) notify?.(`State is not saved yet, and the write will be tried again. ${messageOf(error)}`);
        const waitMs = Math.min(FIRST_RETRY_WAIT_MS * 2 ** tries, LONGEST_RETRY_WAIT_MS, remainingMs);
        await pause(clock, waitMs, signal?.aborted ? undefined : signal);
      }
    }
  }

  private async finish(): Promise<readonly Diagnostic[]> {
    const { store, release } = this.options;
    const attempt = async (summary: string, work: () => Promise<void> | undefined): Promise<void> => {
      try {
        await work();
      } catch (error) {
        this.problems.push(...diagnosticsOf(error, summary));
      }
    };
    this.cancelTimer?.();
    await this.saving;
    if (this.unsaved && this.failure !== "taken") await this.save();
    await attempt("Failed to close the journal", () => this.journal?.close());
    await attempt("Failed to tidy the journal", () => (this.unsaved ? this.rescue() : this.retireJournals()));
    if (this.lockId && !this.checkpoints.lockLost) this.problems.push(...(await releaseLock(store, this.lockId)));
    await attempt("Failed to close the backend", () => release?.());
    return [...this.checkpoints.warnings, ...this.problems];
  }

  private async rescue(): Promise<void> {
    const { disk, dir, cipher } = this.options;
    // Past any write that failed and yet arrived, so that a push is accepted.
    const stamp = { lineage: this.state.lineage, serial: this.nextSerial + 1 };
    const content = cipher.seal(encodeState(this.state, stamp), stamp);
    const journal = this.journalFailed ? undefined : this.journal?.path;
    this.problems.push(await rescueState({ disk, dir, content, taken: this.failure === "taken", journal }));
  }

  private async retireJournals(): Promise<void> {
    if (this.journal) await retireJournal(this.options, this.journal.path, this.owner, [...this.openCreates.values()]);
    if (this.changes === 0) return;
    for (const { path } of this.earlierJournals) await retireJournal(this.options, path, this.owner, []);
  }
}
