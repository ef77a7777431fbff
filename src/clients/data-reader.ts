// Reads data sources and opens ephemeral resources. Prior and new values share an answer when they ask alike.
import { formatInstance, type InstanceAddress } from "../addresses/instance.js";
import { problem, raise } from "../base/diagnostic.js";
import { getOrCreate } from "../base/maps.js";
import type { EphemeralLease, Provider } from "../providers/provider.js";
import { hasFailed } from "../providers/reply.js";
import { identical } from "../values/equality.js";
import { isWhollyKnown } from "../values/inspect.js";
import { markedPaths, withMarks } from "../values/marks.js";
import { EPHEMERAL, SENSITIVE, type Value } from "../values/value.js";
import type { ProviderClient } from "./client.js";
import type { CallContext } from "./context.js";
import { announce } from "./events.js";
import { subjectOf, validateDesired, type Desired } from "./proposal.js";
import { withSensitivity } from "./records.js";
import { errorsIn, type Subject } from "./replies.js";

export type DataRequest = Desired &
  Readonly<{
    /** The scheduler runs it, and tells of it. No earlier answer serves. */
    isStep?: boolean;
    /** The run has changed what it looks up, so the same arguments may get another answer than before. */
    followsChange?: boolean;
  }>;

type Answer = Readonly<{ client: ProviderClient; config: Value; followsChange: boolean; value: Promise<Value> }>;

type Open = {
  address: InstanceAddress;
  provider: Provider;
  subject: Subject;
  lease: EphemeralLease;
  cancelRenewal?: () => void;
};

/** So that a lease which is always due is not renewed without pause. */
const SHORTEST_RENEWAL_MS = 1000;

export class DataReader {
  #answers = new Map<string, Answer[]>();
  readonly #open: Open[] = [];

  constructor(private readonly context: CallContext) {}

  value(lookup: DataRequest): Promise<Value> {
    const { address, client, config, isStep, followsChange = false } = lookup;
    const answers = getOrCreate(this.#answers, formatInstance(address), () => []);
    const serves = (answer: Answer): boolean =>
      answer.client === client && answer.followsChange === followsChange && identical(answer.config, config);
    const same = isStep ? undefined : answers.findLast(serves);
    if (same) return same.value;
    const ask = (): Promise<Value> => this.#ask(lookup);
    const options = { sort: address.type, first: true };
    const value = isStep ? ask() : client.limited(options, ask);
    answers.push({ client, config, followsChange, value });
    return value;
  }

  /** Later data are made afresh. */
  forget(): void {
    this.#answers = new Map();
  }

  /** Closes the ephemeral resources, last opened first. */
  async close(): Promise<void> {
    const { context } = this;
    this.forget();
    for (const open of this.#open.splice(0).reverse()) {
      open.cancelRenewal?.();
      open.lease = { private: open.lease.private };
      const done = announce(context, "close", open);
      const reply = await open.provider.closeEphemeral(open.address.type, open.lease);
      context.diagnostics.warnOnce(...errorsIn(context, reply, open.subject));
      done();
    }
  }

  async #ask(lookup: DataRequest): Promise<Value> {
    const { context } = this;
    const { address, schema, client, config, meta, isStep } = lookup;
    const { mode, type } = address;
    const subject = subjectOf(lookup);
    await validateDesired(context.secrets, lookup);
    const done = isStep ? undefined : announce(context, mode === "data" ? "read" : "open", { address });
    const reply = await client.ask(subject, async (provider) => {
      if (mode === "data") return provider.readData(type, config, meta, subject.address);
      const opened = await provider.openEphemeral(type, config);
      if (!hasFailed(opened)) this.#keepOpen({ address, provider, subject, lease: opened });
      return opened;
    });
    if (reply.value.kind === "null" || !isWhollyKnown(reply.value)) {
      const detail = `${client.providerKey} gave a null or unknown result. This is a bug in the provider.`;
      raise({ ...problem("provider-bug", "Provider produced invalid object", detail), ...subject });
    }
    const marked = withSensitivity(reply.value, markedPaths(config, SENSITIVE), schema);
    const value = mode === "data" ? marked : withMarks(marked, EPHEMERAL);
    context.secrets.learn(value);
    done?.(value);
    return value;
  }

  #keepOpen(open: Open): void {
    this.#open.push(open);
    this.#renewWhenDue(open);
  }

  #renewWhenDue(open: Open): void {
    const { renewAt } = open.lease;
    if (!renewAt) return;
    const delay = Math.max(renewAt.getTime() - Date.now(), SHORTEST_RENEWAL_MS);
    open.cancelRenewal = this.context.clock.after(delay, () => void this.#renew(open));
  }

  async #renew(open: Open): Promise<void> {
    const { context } = this;
    const done = announce(context, "renew", open);
    const reply = await open.provider.renewEphemeral(open.address.type, open.lease);
    context.diagnostics.warnOnce(...errorsIn(context, reply, open.subject));
    done();
    if (hasFailed(reply) || !this.#open.includes(open)) return;
    open.lease = reply;
    this.#renewWhenDue(open);
  }
}
