// One provider with one set of settings. Every process that it starts is checked against state before it is used.
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { DiagnosticError, raise } from "../base/diagnostic.js";
import { throwIfInterrupted } from "../base/errors.js";
import { classifyError, errorText } from "../clouds/rules/errors.js";
import { watchesLog } from "../clouds/rules/knowledge.js";
import { passesWithTime } from "../clouds/verdict.js";
import type { CallOptions } from "../providers/concurrency.js";
import type { Provider, RemoteObject, Reply, StartOptions } from "../providers/provider.js";
import { hasFailed } from "../providers/reply.js";
import type { StoredObject } from "../state/state.js";
import { markBySchema } from "../values/schema.js";
import { isMapping, stringValue, type Value } from "../values/value.js";
import { Backoff } from "./backoff.js";
import type { CallContext, CallPolicy } from "./context.js";
import { LoggedAnswers } from "./logged-answers.js";
import { confirmAbsence, judge, type Question, type Reading } from "./reading.js";
import { accepted, CallError, errorsIn, type Failure, type Subject } from "./replies.js";
import { ScopeCheck, type Expected } from "./scope/check.js";
import { describeMismatch } from "./scope/messages.js";
import type { ScopeProof } from "./scope/proof.js";
import { scopeKey, type PlannedScope } from "./scope/record.js";

export function startOptions({ applies }: CallPolicy, source: string): StartOptions {
  return { watchLog: applies && watchesLog(source) };
}

function withSettings(settings: Value, changes: Readonly<Record<string, string>>): Value {
  if (!isMapping(settings)) return settings;
  const changed = Object.entries(changes).map(([name, text]) => [name, stringValue(text)] as const);
  return { ...settings, entries: new Map([...settings.entries, ...changed]) };
}

export class ProviderClient {
  readonly providerKey: string;
  readonly loggedAnswers: LoggedAnswers = new LoggedAnswers(this);
  readonly #listeners: (() => void)[] = [];
  readonly #scope: ScopeCheck;
  #ready: Provider | undefined;
  #starting: Promise<Provider> | undefined;
  #startHasFailed = false;
  #unreachable: CallError | undefined;
  #hasAnswered = false;

  constructor(
    readonly context: CallContext,
    readonly address: ProviderAddress,
    readonly settings: Value,
    expected: Expected,
  ) {
    this.providerKey = formatProvider(address);
    this.#scope = new ScopeCheck(context, address, expected);
  }

  get ready(): Provider | undefined {
    return this.#ready?.usable ? this.#ready : undefined;
  }

  /** A process that is configured and checked; a new one when the last has ended. */
  process(): Promise<Provider> {
    // A stopped process may still be answering its last calls, so it is left for the end of the run to close.
    if (this.#ready && !this.#ready.usable) this.#ready = this.#starting = undefined;
    return (this.#starting ??= this.#start(this.settings).then(
      (provider) => (this.#ready = provider),
      (error: unknown) => {
        this.#startHasFailed = true;
        throw error;
      },
    ));
  }

  /** A process beside the usual one, for the end of the run to close. Nothing unless it acts in the same place. */
  async startAnother(options: StartOptions): Promise<Provider | undefined> {
    const { context, address } = this;
    const { admitted } = this.#scope;
    if (!admitted || context.signal.aborted) return undefined;
    const provider = await context.catalog.start(address.source, options);
    this.#stopOnInterrupt(provider);
    provider.onRestart(admitted.fits);
    if (!hasFailed(await provider.configure(admitted.settings)) && (await admitted.fits(provider))) return provider;
    await provider.close();
    return undefined;
  }

  /** Lets the next call try again after a start that failed. One that is under way is shared by all who retry. */
  forgetFailure(): void {
    if (this.#startHasFailed) this.#starting = undefined;
    this.#startHasFailed = false;
    this.#unreachable = undefined;
  }

  async stop(): Promise<void> {
    await this.#ready?.stop();
  }

  /** Node keeps a signal for as long as it has listeners, and all that they refer to. */
  removeListeners(): void {
    for (const listener of this.#listeners.splice(0)) this.context.signal.removeEventListener("abort", listener);
  }

  #stopOnInterrupt(provider: Provider): void {
    const listener = (): void => void provider.stop();
    this.#listeners.push(listener);
    this.context.signal.addEventListener("abort", listener, { once: true });
  }

  /** Runs calls that change nothing, within the provider's limit on those. */
  limited<T>(options: CallOptions, work: () => Promise<T>): Promise<T> {
    return this.context.concurrency.run(this.providerKey, options, work);
  }

  failureOf(reply: Reply, subject: Subject): Failure {
    const classification = classifyError(this.address.source, errorText(reply.diagnostics) ?? "");
    return { ...classification, diagnostics: errorsIn(this.context, reply, subject), lost: reply.lost };
  }

  /** Makes a call that changes nothing, again while it fails in a way that passes. Throws a `CallError`. */
  async ask<T extends Reply>(subject: Subject, call: (provider: Provider) => Promise<T>): Promise<T> {
    const { context } = this;
    let backoff: Backoff | undefined;
    for (;;) {
      throwIfInterrupted(context.signal);
      if (this.#unreachable) throw this.#unreachable;
      const reply = await call(this.ready ?? (await this.process()));
      const text = errorText(reply.diagnostics);
      if (text === undefined) return accepted(context, reply, subject);

      const failure = this.failureOf(reply, subject);
      if (failure.verdict === "throttled") context.concurrency.throttled(this.providerKey);
      // A crash is retried once: most come back every time.
      const passes = reply.lost ? !backoff : passesWithTime(failure.verdict);
      if (passes && (await (backoff ??= new Backoff(context)).wait(subject.address ?? this.providerKey, text)))
        continue;
      throwIfInterrupted(context.signal);
      if (failure.verdict !== "unreachable") throw new CallError(failure);
      // Once the endpoint has answered, one object's network error is not taken for all of them.
      if (reply.lost || this.#hasAnswered) throw new CallError({ ...failure, verdict: "transient" });
      throw (this.#unreachable ??= new CallError(failure));
    }
  }

  /** What has become of an object. The scheduler, which retries by itself, asks only `once`. */
  async read(question: Question, tries: "once" | "with retries"): Promise<Reading> {
    const { type, current, subject, meta } = question;
    try {
      let asked = this.ready ?? (await this.process());
      const call = async (provider: Provider): Promise<Reply<RemoteObject>> => {
        const answer = await (asked = provider).read(type, current, meta);
        return answer.value.kind === "null" ? confirmAbsence(provider, type, current.value, answer) : answer;
      };
      const reply = await (tries === "once" ? call(asked) : this.ask(subject, call));
      this.#hasAnswered ||= !hasFailed(reply);
      const reading = this.#judge(asked, question, reply);
      const proof = question.needsNoProof ? undefined : (question.proof ?? this.#scope.proof);
      if (reading.kind === "present" && subject.address) proof?.noteFound(subject.address);
      return reading.kind === "gone" && proof ? await this.judgeAbsence(proof) : reading;
    } catch (error) {
      if (error instanceof CallError) return { kind: "failed", failure: error.failure };
      throw error;
    }
  }

  /** What a delete's answer says. The scope needs no proof here, since without one the object was found first. */
  async afterDelete(provider: Provider, question: Question, answer: Reply<RemoteObject>): Promise<Reading> {
    const reply = await confirmAbsence(provider, question.type, question.current.value, answer);
    return this.#judge(provider, question, reply);
  }

  #judge(provider: Provider, question: Question, reply: Reply<RemoteObject>): Reading {
    if (hasFailed(reply)) return { kind: "failed", failure: this.failureOf(reply, question.subject) };
    const reading = judge(provider, question, accepted(this.context, reply, question.subject));
    return reading.kind === "other-object"
      ? { ...reading, conflict: this.context.secrets.text(reading.conflict) }
      : reading;
  }

  /** Whether "not found" can be believed, so that a delete needs no read first. */
  async isProved(proof?: ScopeProof): Promise<boolean> {
    const provider = this.ready ?? (await this.process());
    return (proof ?? this.#scope.proof)?.isProved(provider) ?? true;
  }

  /** What it comes to that an object was not found. */
  async judgeAbsence(proof = this.#scope.proof): Promise<Extract<Reading, { kind: "gone" | "unproved" }>> {
    const unproved = await proof?.doubtOfAbsence(this.ready ?? (await this.process()));
    return unproved ? { kind: "unproved", ...unproved } : { kind: "gone" };
  }

  /** Stops, or asks, when an object is missing and the scope is not proved. */
  async refuseUnprovedAbsence(): Promise<void> {
    await this.process();
    const reading = await this.judgeAbsence();
    if (reading.kind === "unproved" && reading.missing.length > 0) raise(reading.stop);
  }

  /** What to keep of where it acts. Nothing for a provider that takes no scope. */
  async concludeScope(): Promise<PlannedScope | undefined> {
    const provider = await this.process();
    const { proof } = this.#scope;
    return proof && { key: scopeKey(this.address), ...(await proof.conclude(provider)) };
  }

  /** Starts the process. Gives a proof of its own for an object that state has under another configuration. */
  async proofOfMoved(object: StoredObject): Promise<ScopeProof | undefined> {
    return this.#scope.proofOfMoved(await this.process(), object);
  }

  /** `followed` names the dimensions in which `-follow-state` has already changed the settings. */
  async #start(settings: Value, followed: readonly string[] = []): Promise<Provider> {
    const { context, address } = this;
    throwIfInterrupted(context.signal);
    const provider = await context.catalog.start(address.source, startOptions(context.policy, address.source));
    this.#stopOnInterrupt(provider);
    try {
      await this.#configure(provider, settings);
      const verdict = await this.#scope.verdict(provider, settings);
      if (verdict.kind !== "mismatch") {
        await this.#scope.admit(provider, settings, verdict);
        return provider;
      }
      const { follow, dimension, recorded } = verdict;
      if (!context.policy.followState || !follow || followed.includes(dimension)) {
        throw new DiagnosticError([describeMismatch(context, address, verdict)]);
      }
      context.emit({ type: "notice", message: `${this.providerKey} follows state to the ${dimension} ${recorded}.` });
      void provider.close();
      return await this.#start(withSettings(settings, follow), [...followed, dimension]);
    } catch (error) {
      void provider.close();
      throw error;
    }
  }

  async #configure(provider: Provider, settings: Value): Promise<void> {
    const { context, address } = this;
    const { body, range } = context.graph.providerDeclaration(address)?.block ?? {};
    const subject = { address: this.providerKey, body, range };
    context.secrets.learn(markBySchema(settings, provider.schema.settings));
    accepted(context, await provider.validateSettings(settings), subject);
    const backoff = new Backoff(context);
    for (;;) {
      const reply = await provider.configure(settings);
      const text = errorText(reply.diagnostics);
      const failure = this.failureOf(reply, subject);
      if (text === undefined) return;
      const isUnreachable = failure.verdict === "unreachable" && !reply.lost;
      if (isUnreachable && (await backoff.wait(this.providerKey, text))) continue;
      throwIfInterrupted(context.signal);
      throw new CallError(isUnreachable ? failure : { ...failure, verdict: "final" });
    }
  }
}
