import { randomUUID } from "node:crypto";
import { objectKey } from "../../addresses/instance.js";
import { systemClock } from "../../base/clock.js";
import { DiagnosticError, messageOf, problem, type Diagnostic } from "../../base/diagnostic.js";
import { throwIfInterrupted } from "../../base/errors.js";
import { systemDisk } from "../../state/disk.js";
import { applyEdit, editBetween, type Intent, type StateEdit } from "../../state/edit.js";
import { Accounts } from "../../state/journal/accounts.js";
import type { JournalOwner, JournalRecord } from "../../state/journal/journal-format.js";
import { Journal, newRunName, retireJournal } from "../../state/journal/journal.js";
import type { Recovery } from "../../state/journal/recovery.js";
import type { State } from "../../state/state.js";
import { addCreates, copyCreates, makesObjectAt, type PlannedCreate } from "../../state/unknown-creates.js";
import type { StateSession } from "../session.js";
import { Checkpoints, type Draft } from "./checkpoints.js";
import { CreateList, type Foresight, type ListedCreate } from "./create-list.js";
import { HeldLock, StateTakenError } from "./held-lock.js";
import { locationInJournal, openState, type Opened, type Options, type SessionOptions } from "./opening.js";
import { rescueState } from "./rescue.js";
import { Saver, type Urgency } from "./saver.js";

/** A plan may hold the lock for a moment after someone has released ours. */
const RELOCK_WAIT_MS = 5000;

function diagnosticsOf(error: unknown, summary: string): readonly Diagnostic[] {
  return error instanceof DiagnosticError ? error.diagnostics : [problem("state-not-saved", summary, messageOf(error))];
}

export class JournalledSession implements StateSession {
  state: State;
  readonly exists: boolean;
  readonly location: string;
  readonly recovery: Recovery;
  private readonly stopper = new AbortController();
  readonly broken: AbortSignal = this.stopper.signal;
  private readonly problems: Diagnostic[] = [];
  private readonly run = newRunName();
  private readonly lock: HeldLock | undefined;
  private readonly checkpoints: Checkpoints;
  private readonly saver: Saver;
  private readonly accounts: Accounts;
  private readonly creates = new CreateList(this.run, (address) => this.state.objects.has(address));
  private readonly openCreates = new Map<number, ListedCreate | undefined>();
  /** Creates that wait for the backend to list them. */
  private waiting: (() => void)[] = [];
  /** Whether the stored form is due to be written even without a change. */
  private rewrite: boolean;

  private journal: Journal | undefined;
  private journalFailed = false;
  private intents = 0;
  private verified: Promise<unknown> | undefined;

  /** Counts of all changes, of those up to the last that was more than the list of creates, and of those saved. */
  private changes = { all: 0, toState: 0, saved: 0 };
  private leastSerial = 0;
  private closing: Promise<readonly Diagnostic[]> | undefined;

  /** Locks, reads and recovers. A run that may write saves what it recovered at once, so that journals never nest. */
  static async open(given: SessionOptions): Promise<JournalledSession> {
    const options = { ...given, clock: given.clock ?? systemClock, disk: given.disk ?? systemDisk };
    const { store, readOnly, warn } = options;
    const lock =
      options.lock === false ? undefined : await HeldLock.take(store, { ...options, timeoutMs: options.lockTimeoutMs });
    try {
      const session = new JournalledSession(options, await openState(options, lock));
      if (!readOnly) await session.adopt();
      return session;
    } catch (error) {
      (await lock?.release())?.forEach(warn);
      throw error;
    }
  }

  private constructor(
    private readonly options: Options,
    { lock, snapshot, state, recovery, damaged }: Opened,
  ) {
    this.lock = lock;
    this.state = state;
    this.recovery = recovery;
    this.accounts = new Accounts(state);
    this.exists = snapshot !== undefined || recovery.changed;
    this.location = options.store.location;
    this.rewrite = !snapshot || snapshot.outdated || options.alwaysWrite === true;
    const note = (record: JournalRecord): void => this.journal && this.note(record);
    this.checkpoints = new Checkpoints(options, options.readOnly ? undefined : snapshot, note, damaged);
    this.saver = new Saver(options, {
      write: (isAffordable) => this.write(isAffordable),
      failed: (error) => this.stop(diagnosticsOf(error, "Failed to write state")),
    });
  }

  /** The creates of unknown outcome stay the session's, since `state` may be older or made from nothing. */
  replace(state: State): void {
    const { lineage, serial } = this.state;
    const next = Object.assign(state.clone(), { lineage, serial });
    copyCreates(this.state, next);
    const first = editBetween(this.state, next);
    const edit = first && this.accounts.complete(this.state, first, false);
    applyEdit(next, { entries: edit?.entries });
    this.state = next;
    if (edit) this.note({ kind: "edit", edit });
    if (edit || this.rewrite) this.changed("later");
    this.rewrite = false;
  }

  /** Takes another state with its lineage, to be saved under `serial` or later. It is not journalled. */
  overwrite(state: State, serial: number): void {
    this.state = state.clone();
    this.leastSerial = serial;
    this.changed("later");
  }

  async verify(): Promise<void> {
    // Any other failure to reach the backend is left to the retries of the next checkpoint.
    await (this.verified ??= this.checkBackend().catch(
      (error: unknown) => error instanceof StateTakenError && this.saver.noticeTaken(error),
    ));
    this.broken.throwIfAborted();
  }

  foresee(foresight: Foresight | undefined): void {
    this.creates.foresee(foresight);
  }

  async intend({ action, address, deposed, create }: Intent): Promise<number> {
    await this.verify();
    const listed = create && (await this.list(create));
    const id = ++this.intents;
    if (action === "create") this.openCreates.set(id, listed);
    this.note({ kind: "intent", id, action, object: objectKey(address, deposed), create: listed?.create });
    // Recovery takes a listed create that has no intent for one that was never sent.
    if (listed) await this.journal?.sync().catch((error: unknown) => this.loseJournal(error));
    // The call will not be made, so its outcome is known.
    if (this.broken.aborted) this.record({}, id);
    this.broken.throwIfAborted();
    return id;
  }

  record(given: StateEdit, settles?: number): void {
    const listed = this.openCreates.get(settles ?? -1);
    const isCreate = this.openCreates.delete(settles ?? -1);
    const edit = this.accounts.complete(this.state, given, isCreate);
    const changed = applyEdit(this.state, edit);
    if (changed || settles !== undefined) this.note({ kind: "edit", edit: changed ? edit : {}, settles });
    if (listed) this.creates.end(listed, makesObjectAt(edit, listed.create.address));
    if (changed) this.changed(isCreate ? "soon" : "later");
    else if (listed) this.listChanged("soon");
  }

  close(): Promise<readonly Diagnostic[]> {
    return (this.closing ??= this.finish());
  }

  private get owner(): JournalOwner {
    const { backend, workspace } = this.options;
    return { backend, location: locationInJournal(this.options), workspace, lineage: this.state.lineage };
  }

  /** Saves what earlier journals held, and then retires them. */
  private async adopt(): Promise<void> {
    if (this.recovery.changed) {
      await this.saver.save();
      this.broken.throwIfAborted();
      this.rewrite = false;
    }
    await this.retire(this.recovery.spent);
    this.options.signal?.addEventListener("abort", this.interrupted);
  }

  private async retire(runs: readonly string[]): Promise<void> {
    for (const run of runs) await retireJournal(this.options, run, this.owner, this.state);
  }

  /** A kill may follow, so what is finished is saved at once, without the creates that will now never start. */
  private readonly interrupted = (): void => {
    this.endCreates();
    if (this.changes.all > this.changes.saved) this.saver.request("now");
    this.wake();
  };

  private endCreates(): void {
    this.creates.foresee(undefined);
    if (this.creates.hasIdle) this.listChanged("soon");
  }

  /** Waits until the stored state lists the create. */
  private async list(create: PlannedCreate): Promise<ListedCreate> {
    const { signal } = this.options;
    const { listed, refined } = this.creates.begin(create);
    if (listed.stage === "new") this.listChanged("now");
    else if (refined) this.listChanged("later");
    while (listed.stage !== "stored") {
      if (this.broken.aborted || signal?.aborted) {
        this.creates.end(listed, false);
        this.listChanged("soon");
        this.broken.throwIfAborted();
        if (signal) throwIfInterrupted(signal);
      }
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
    return listed;
  }

  private wake(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }

  private stop(diagnostics: readonly Diagnostic[]): void {
    this.problems.push(...diagnostics);
    this.stopper.abort(new DiagnosticError(diagnostics));
    this.wake();
  }

  private loseJournal(error: unknown): void {
    if (this.journalFailed) return;
    this.journalFailed = true;
    const detail = `${messageOf(error)}\n\nNo more changes were started, since a crash could have lost them.`;
    this.stop([problem("journal-not-written", "Failed to write the journal", detail)]);
  }

  private note(record?: JournalRecord): void {
    if (this.journalFailed || this.options.readOnly) return;
    try {
      if (!this.journal) {
        this.state.lineage ||= randomUUID();
        this.journal = new Journal(this.options, this.run, this.owner);
        this.journal.append({ kind: "checkpoint", serial: this.checkpoints.serial, hash: this.checkpoints.hash });
      }
      if (record) this.journal.append(record);
    } catch (error) {
      this.loseJournal(error);
    }
  }

  private changed(urgency: Urgency): void {
    if (this.options.readOnly) return;
    this.state.lineage ||= randomUUID();
    this.changes.toState = ++this.changes.all;
    this.saver.request(urgency);
  }

  private listChanged(urgency: Urgency): void {
    // The journal must hold the checkpoint, for recovery to tell what was listed from what was sent.
    this.note();
    this.changes.all++;
    this.saver.request(urgency);
  }

  /** Gives how long it kept the process busy. */
  private async checkBackend(): Promise<number> {
    const { lockTimeoutMs = 0, retryForMs = RELOCK_WAIT_MS } = this.options;
    await this.lock?.keep(Math.max(lockTimeoutMs, Math.min(retryForMs, RELOCK_WAIT_MS)));
    return this.checkpoints.verify();
  }

  private async write(isAffordable: boolean): Promise<number> {
    const checkMs = await this.checkBackend();
    return checkMs + (await this.checkpoints.write(() => this.draft(isAffordable)));
  }

  private draft(isAffordable: boolean): Draft {
    this.saver.taken();
    const { all } = this.changes;
    const list = this.creates.take(isAffordable);
    const state = this.state.clone();
    state.serial = Math.max(this.checkpoints.serial + 1, this.leastSerial);
    applyEdit(state, list.edit);
    if (this.creates.isLong) this.listChanged("later");
    const stored = (): void => {
      this.changes.saved = all;
      this.state.serial = state.serial;
      list.stored();
      this.wake();
    };
    return { state, stored };
  }

  private async finish(): Promise<readonly Diagnostic[]> {
    const { store, signal, release } = this.options;
    const { changes, checkpoints, lock, problems } = this;
    const attempt = async (summary: string, work: () => Promise<void> | undefined): Promise<void> => {
      try {
        await work();
      } catch (error) {
        problems.push(...diagnosticsOf(error, summary));
      }
    };
    signal?.removeEventListener("abort", this.interrupted);
    this.creates.foresee(undefined);
    await this.saver.stop();
    this.endCreates();
    if (changes.all > changes.saved) await this.saver.save();
    applyEdit(this.state, addCreates(this.creates.open));
    if (changes.toState > changes.saved) problems.push(await this.rescue());
    // Before the journal is let go, or a reader could take it for a dead run's.
    const runs = [...this.recovery.spent, ...(this.journal ? [this.run] : [])];
    const isSaved = changes.all === changes.saved && !this.options.readOnly;
    if (isSaved) await attempt("Failed to tidy the journal", () => this.retire(runs));
    await attempt("Failed to close the journal", () => this.journal?.close());
    problems.push(...((await lock?.release()) ?? []));
    await attempt("Failed to close the backend", () => release?.());
    return [...checkpoints.warnings, ...(store.warnings ?? []), ...(lock?.warning ? [lock.warning] : []), ...problems];
  }

  private rescue(): Promise<Diagnostic> {
    const { checkpoints, journalFailed, saver } = this;
    return rescueState(this.options, {
      state: Object.assign(this.state.clone(), { serial: Math.max(checkpoints.serial + 1, this.leastSerial) }),
      replaces: checkpoints.possible,
      run: this.run,
      taken: saver.failure === "taken",
      journal: journalFailed ? undefined : this.journal?.path,
    });
  }
}
