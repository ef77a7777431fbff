// Checks each process of one provider configuration against state: by its cloud's table, and then by a proof.
import { formatProvider, type ProviderAddress } from "../../addresses/provider.js";
import { problem, raise } from "../../base/diagnostic.js";
import { throwIfInterrupted } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import type { Provider } from "../../providers/provider.js";
import { keyOf, type StoredObject } from "../../state/state.js";
import type { Value } from "../../values/value.js";
import { Backoff } from "../backoff.js";
import type { CallContext } from "../context.js";
import { CallError, failureWith } from "../replies.js";
import { canCheckScope, checkScope } from "./dimensions.js";
import { describeMismatch, describeMissingBlock } from "./messages.js";
import { ScopeProof, takesNoScope } from "./proof.js";
import { scopeKey, type ScopeRecords } from "./record.js";
import { scopeRequest, type ScopeVerdict } from "./verdict.js";

/** What a provider's sign-in must fit. */
export type Expected = Readonly<{
  objects: () => readonly StoredObject[];
  records?: ScopeRecords;
  /** The settings that say where, and that had to be left out. The scope then needs a proof before any call. */
  unset?: readonly string[];
}>;

/** `fits` says whether another process with these settings acts in the same place. */
type Admitted = Readonly<{ proof: ScopeProof; settings: Value; fits: (fresh: Provider) => Promise<boolean> }>;

export class ScopeCheck {
  admitted: Admitted | undefined;
  readonly #ofMoved = new Map<string | StoredObject, Promise<ScopeProof>>();

  constructor(
    private readonly context: CallContext,
    private readonly address: ProviderAddress,
    private readonly expected: Expected,
  ) {}

  /** Nothing until a process has been admitted, or for a provider that takes no scope. */
  get proof(): ScopeProof | undefined {
    return this.admitted?.proof;
  }

  /** What the table finds. It waits for an endpoint that does not answer. */
  async verdict(provider: Provider, settings: Value, objects = this.expected.objects()): Promise<ScopeVerdict> {
    const { context, address } = this;
    const providerKey = formatProvider(address);
    const backoff = new Backoff(context);
    for (;;) {
      const verdict = await this.#check(provider, settings, objects);
      throwIfInterrupted(context.signal);
      // Without its block the provider is trying some default endpoint, which is not worth waiting for.
      if (verdict.kind !== "unreachable" || this.#hasLostItsBlock()) return verdict;
      if (await backoff.wait(providerKey, verdict.text)) continue;
      const detail = `${providerKey}: ${context.secrets.text(verdict.text)}`;
      const range = context.graph.providerDeclaration(address)?.block.range;
      throw new CallError(
        failureWith("unreachable", problem("unreachable", "Provider cannot reach its endpoint", detail, range)),
      );
    }
  }

  /** Throws unless a process that the table found no fault with may be used. */
  async admit(provider: Provider, settings: Value, verdict: ScopeVerdict): Promise<void> {
    if (takesNoScope(provider)) return;
    const { context, address, expected, proof: earlier } = this;
    const key = scopeKey(address);
    // What was proved of one process holds for the next, unless a file that it reads has changed meanwhile.
    const kept = (await earlier?.isUnchanged()) ? earlier : undefined;
    const record = earlier && !kept ? await earlier.record() : expected.records?.get(key);
    const objects = (): StoredObject[] => this.#objectsMadeBy(key);
    const schema = provider.schema.settings;
    const proof = kept ?? new ScopeProof({ context, address, settings, schema, objects, record, verdict });
    if (verdict.kind !== "ok" && this.#hasLostItsBlock() && !(await proof.isProved(provider))) {
      raise(describeMissingBlock(address, expected.objects().map(keyOf)));
    }
    if (!kept) await proof.check(provider, expected.unset);
    // A long run starts many processes, and goes through state for each only where that can prove something.
    const fitsTable = async (fresh: Provider): Promise<boolean> =>
      !canCheckScope(address.source) || (await this.#check(fresh, settings)).kind === verdict.kind;
    const fits = async (fresh: Provider): Promise<boolean> => (await proof.isUnchanged()) && fitsTable(fresh);
    this.admitted = { proof, settings, fits };
    provider.onRestart(fits);
  }

  /** For an object that state has under another provider configuration. Those from the same one share a proof. */
  proofOfMoved(provider: Provider, object: StoredObject): Promise<ScopeProof> | undefined {
    const { context, address, expected } = this;
    const key = scopeKey(object.provider);
    const settings = this.admitted?.settings;
    if (!settings || key === scopeKey(address)) return undefined;
    // Which instance of a provider an object has moved to shows only when its block is evaluated.
    const isAlone = address.key !== undefined;
    return getOrCreate(this.#ofMoved, isAlone ? object : key, async () => {
      const objects = isAlone ? [object] : this.#objectsMadeBy(key);
      const verdict = await this.verdict(provider, settings, objects);
      if (verdict.kind === "mismatch") raise(describeMismatch(context, address, verdict));
      const [schema, record] = [provider.schema.settings, expected.records?.get(key)];
      const proof = new ScopeProof({ context, address, settings, schema, objects: () => objects, record, verdict });
      await proof.check(provider);
      return proof;
    });
  }

  async #check(provider: Provider, settings: Value, objects = this.expected.objects()): Promise<ScopeVerdict> {
    if (!objects.some(({ address }) => address.mode === "managed")) return { kind: "ok" };
    if (!canCheckScope(provider.source)) return { kind: "no-scope" };
    return checkScope(scopeRequest(this.context, provider, settings, objects));
  }

  #hasLostItsBlock(): boolean {
    const { context, address } = this;
    return (address.alias !== undefined || address.module.length > 0) && !context.graph.providerDeclaration(address);
  }

  #objectsMadeBy(key: string): StoredObject[] {
    return this.expected
      .objects()
      .filter(({ address, provider }) => address.mode === "managed" && scopeKey(provider) === key);
  }
}
