// Whether a provider acts where its objects are: by its table, by the digests of its inputs, by a witness, or because
// the user says so. Each is worked out only when a run needs it.
import type { ProviderAddress } from "../../addresses/provider.js";
import { raise, type Diagnostic } from "../../base/diagnostic.js";
import { throwIfInterrupted } from "../../base/errors.js";
import { livesOnlyInState } from "../../clouds/rules/knowledge.js";
import { cloudOf } from "../../clouds/tables/registry.js";
import type { Provider } from "../../providers/provider.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import type { BlockSchema } from "../../values/schema.js";
import type { Value } from "../../values/value.js";
import type { CallContext } from "../context.js";
import { namesOwner } from "./dimensions.js";
import { readInputs, samePlaces, type ProviderInputs } from "./inputs.js";
import { describeChanged, describeMissing, providerName } from "./messages.js";
import { batches, readBack } from "./read-back.js";
import {
  changedPlaces,
  newSalt,
  recordOfInputs,
  sameCredentials,
  type PlannedScope,
  type ScopeRecord,
} from "./record.js";
import { scopeRequest, type ScopeVerdict } from "./verdict.js";
import { hasWitness } from "./witness.js";

export type ProofTerms = Readonly<{
  context: CallContext;
  address: ProviderAddress;
  settings: Value;
  schema: BlockSchema;
  /** The managed objects that must be there. */
  objects: () => readonly StoredObject[];
  /** The inputs that they were last applied or planned with. */
  record: ScopeRecord | undefined;
  /** What the provider's table found. */
  verdict: ScopeVerdict;
}>;

/** Why "not found" cannot be believed. `stop` names all the objects that are `missing`. */
export type Unproved = Readonly<{ why: string; missing: readonly string[]; stop: Diagnostic }>;

/** Such a provider acts only in state or on this machine, where a fresh disk rightly lacks its objects. */
export function takesNoScope({ source, schema: { settings } }: Provider): boolean {
  return livesOnlyInState(source) || settings.attributes.size + settings.blocks.size === 0;
}

export class ScopeProof {
  readonly #salt: string;
  readonly #found = new Set<string>();
  #inputs: Promise<ProviderInputs> | undefined;
  #changed: Promise<readonly string[]> | undefined;
  #proved: Promise<boolean> | undefined;
  #unproved: Promise<Unproved | undefined> | undefined;
  #isAccepted = false;
  #isPlanned = false;

  constructor(private readonly terms: ProofTerms) {
    this.#salt = terms.record?.salt ?? newSalt();
  }

  /** Stops where an input has changed and nothing shows that the place has not. `unset` are settings that were left out. */
  async check(provider: Provider, unset: readonly string[] = []): Promise<void> {
    const { context, objects } = this.terms;
    // The digests are then ready by the time that the plan is.
    if (context.policy.applies) this.record().catch(() => undefined);
    if (objects().length === 0) return;
    const changed = [...new Set([...(await this.#changedPlaces()), ...unset])];
    if (changed.length === 0 || (await this.isProved(provider))) return;
    const stop = describeChanged(this.terms, changed, await this.#read(), objects().map(keyOf));
    if (!(await this.#ask(stop))) raise(stop);
  }

  noteFound(key: string): void {
    if (!this.#isPlanned && !this.#isSettledByTable()) this.#found.add(key);
  }

  /** Whether "not found" can be believed, so that a delete needs no read first. It asks the user nothing. */
  async isProved(provider: Provider): Promise<boolean> {
    return this.#isAccepted || this.#isPlanned || (this.#proved ??= this.#prove(provider));
  }

  /** For an object that was not found. Nothing when it is gone, by proof or by the user's word. */
  async doubtOfAbsence(provider: Provider): Promise<Unproved | undefined> {
    return (await this.isProved(provider)) ? undefined : (this.#unproved ??= this.#doubt(provider));
  }

  /** Whether a process that starts now would act in the same place. */
  async isUnchanged(): Promise<boolean> {
    const { context, address, schema, settings } = this.terms;
    return !this.#inputs || samePlaces(await this.#inputs, await readInputs(context, address.source, schema, settings));
  }

  /** What to keep of the inputs. State may record them when they are proved, or when every object was found. */
  async conclude(provider: Provider): Promise<Omit<PlannedScope, "key">> {
    const isAllFound = this.terms.objects().every((object) => this.#found.has(keyOf(object)));
    const isProved = this.#isAccepted || isAllFound || (await (this.#proved ??= this.#prove(provider)));
    // The plan has found each object that it changes here, so from now on one that is missing has gone.
    this.#isPlanned = true;
    return { record: await this.record(), isProved };
  }

  #read(): Promise<ProviderInputs> {
    const { context, address, schema, settings } = this.terms;
    return (this.#inputs ??= readInputs(context, address.source, schema, settings));
  }

  #isSettledByTable(): boolean {
    const { verdict, address } = this.terms;
    return verdict.kind === "ok" && !cloudOf(address.source)?.inputs?.hasNoOwner;
  }

  /** The inputs that still matter when the table has found the right account or cluster. */
  #isBeyondTable(name: string): boolean {
    return cloudOf(this.terms.address.source)?.inputs?.otherService?.test(name) ?? false;
  }

  #changedPlaces(): Promise<readonly string[]> {
    const { context, record, address } = this.terms;
    const byTable = this.#isSettledByTable();
    if (!record || (byTable && !cloudOf(address.source)?.inputs?.otherService)) return Promise.resolve([]);
    const counts = (name: string): boolean => !byTable || this.#isBeyondTable(name);
    return (this.#changed ??= this.#read().then((inputs) => changedPlaces(context.digests, record, inputs, counts)));
  }

  /** Where the table gives the proof, a new credential is not worth a slow hash and a write of state in each run. */
  async record(): Promise<ScopeRecord> {
    const { context, record, objects } = this.terms;
    const inputs = await this.#read();
    const mayStand = record && this.#isSettledByTable() && objects().length > 0;
    if (mayStand && (await changedPlaces(context.digests, record, inputs, () => true)).length === 0) return record;
    return recordOfInputs(context.digests, this.#salt, inputs);
  }

  async #prove(provider: Provider): Promise<boolean> {
    const { context, objects } = this.terms;
    if (objects().length === 0 || (await this.#isProvedByInputs(provider))) return true;
    return hasWitness(provider, objects(), context.signal);
  }

  async #isProvedByInputs(provider: Provider): Promise<boolean> {
    const { context, record, address, settings, objects } = this.terms;
    if ((await this.#changedPlaces()).length > 0) return false;
    if (this.#isSettledByTable()) {
      if (record || !cloudOf(address.source)?.inputs?.otherService) return true;
      const isOtherService = [...(await this.#read()).places.keys()].some((name) => this.#isBeyondTable(name));
      return !isOtherService || namesOwner(scopeRequest(context, provider, settings, objects()));
    }
    if (!record) return false;
    if (this.#found.size > 0 || (await sameCredentials(context.digests, record, await this.#read()))) return true;
    for await (const [, isThere] of this.#readEach(provider)) if (isThere) return true;
    // Refresh goes on meanwhile, and what it has found was not read again.
    return this.#found.size > 0;
  }

  /** Whether each object is there. One that cannot be read is passed over. */
  async *#readEach(provider: Provider): AsyncGenerator<readonly [key: string, isThere: boolean]> {
    for (const batch of batches(this.terms.objects().filter((object) => !this.#found.has(keyOf(object))))) {
      throwIfInterrupted(this.terms.context.signal);
      const answers = await Promise.all(batch.map(async (one) => [keyOf(one), await readBack(provider, one)] as const));
      for (const [key, { found }] of answers) if (found) yield [key, found.kind !== "null"];
    }
  }

  async #doubt(provider: Provider): Promise<Unproved | undefined> {
    const { context, address, record, verdict } = this.terms;
    if (this.#isNamedByFlag()) return void (this.#isAccepted = true);
    const missing: string[] = [];
    for await (const [key, isThere] of this.#readEach(provider)) if (!isThere) missing.push(key);
    const byTable = verdict.kind === "unproved" ? context.secrets.text(verdict.why) : undefined;
    const why = record
      ? "its credentials are not those that its objects were last applied with, and it finds none of them"
      : (byTable ?? "state does not record where they were made, and no other object shows it");
    const stop = describeMissing(context, address, why, missing.sort());
    return missing.length > 0 && (await this.#ask(stop)) ? undefined : { why, missing, stop };
  }

  #isNamedByFlag(): boolean {
    const { context, address } = this.terms;
    return context.policy.acceptScope?.includes(providerName(address)) ?? false;
  }

  async #ask(problem: Diagnostic): Promise<boolean> {
    const { context, address } = this.terms;
    const question = { dir: context.dir, provider: providerName(address), problem };
    this.#isAccepted = this.#isNamedByFlag() || (await context.policy.confirmScope?.(question)) === true;
    throwIfInterrupted(context.signal);
    return this.#isAccepted;
  }
}
