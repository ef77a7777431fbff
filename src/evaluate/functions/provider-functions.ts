// The evaluator is synchronous and providers are not. A call that has no answer yet gives an unknown value and
// notes what it waits for; the caller waits, then evaluates again.
import type { ProviderSource } from "../../addresses/provider.js";
import { fail } from "../../base/diagnostic.js";
import { orThrow } from "../../base/errors.js";
import { getOrCreate } from "../../base/maps.js";
import type { SourceRange } from "../../base/source.js";
import { errorText } from "../../clouds/rules/errors.js";
import { providerKey } from "../../config/blocks/arguments.js";
import type { ModuleNode, ProviderBlock, ProviderReference } from "../../config/model.js";
import { resolveProvider, type ResolvedProvider } from "../../config/provider-resolution.js";
import { staticScope, type StaticContext } from "../../config/static-scope.js";
import { decodeBody } from "../../lang/decode.js";
import { externalFunction } from "../../lang/functions/external.js";
import { FunctionError, type FunctionContext, type LanguageFunction } from "../../lang/functions/function.js";
import type { FunctionSignature, Provider, ProviderCatalog, Reply } from "../../providers/provider.js";
import type { Secrets } from "../../secrets/secrets.js";
import { isWhollyKnown } from "../../values/inspect.js";
import { valueToJson } from "../../values/json.js";
import { unmarkDeep } from "../../values/marks.js";
import { markBySchema } from "../../values/schema.js";
import { DYNAMIC } from "../../values/types.js";
import { tupleValue, unknownValue, type Value } from "../../values/value.js";

type Question<T> = { promise: Promise<unknown>; answer?: T };

function answerOf<T>(
  known: Map<string, Question<T>>,
  key: string,
  pending: Promise<unknown>[],
  ask: () => Promise<T>,
): T | undefined {
  const entry = getOrCreate(known, key, () => {
    const made: Question<T> = { promise: ask().then((answer) => (made.answer = answer)) };
    return made;
  });
  if (entry.answer === undefined) pending.push(entry.promise);
  return entry.answer;
}

/** `key` tells this process from the provider's others. */
type Offer = Readonly<{ key: string; provider: Provider; signature?: FunctionSignature }>;

export class ProviderFunctions {
  readonly #providers = new Map<ProviderSource, Question<Provider>>();
  readonly #configured = new Map<string, Promise<Provider>>();
  readonly #offers = new Map<string, Question<Offer>>();
  readonly #results = new Map<string, Question<Reply<{ value: Value }>>>();

  constructor(
    private readonly catalog: ProviderCatalog,
    private readonly statics: StaticContext,
    private readonly secrets: Secrets,
  ) {}

  #check({ diagnostics }: Reply, range: SourceRange): void {
    const error = errorText(diagnostics);
    if (error) fail("provider-error", "Provider cannot list its functions", this.secrets.text(error), range);
  }

  /** The settings see only variables and locals, so a function never waits for a value that waits for it. */
  async #configure({ node, source }: ResolvedProvider, { body, range }: ProviderBlock): Promise<Provider> {
    const provider = await this.catalog.start(source);
    const settings = orThrow((problems) =>
      decodeBody(body, provider.schema.settings, staticScope(node, this.statics), problems),
    );
    if (!isWhollyKnown(settings))
      fail(
        "provider-settings-unknown",
        "Provider settings are not known",
        "They define its functions, so each variable in them needs a value.",
        range,
      );
    this.secrets.learn(markBySchema(settings, provider.schema.settings));
    this.#check(await provider.configure(unmarkDeep(settings)), range);
    return provider;
  }

  #fromSettings(
    node: ModuleNode,
    reference: ProviderReference,
    name: string,
    pending: Promise<unknown>[],
  ): Offer | undefined {
    const resolved = resolveProvider(node, reference);
    const block = resolved?.block;
    if (!resolved || !block) return undefined;
    const key = `${resolved.node.path.join(".")} ${providerKey(block)}`;
    return answerOf(this.#offers, `${key} ${name}`, pending, async () => {
      const provider = await getOrCreate(this.#configured, key, () => this.#configure(resolved, block));
      const reply = await provider.configuredFunction?.(name);
      if (reply) this.#check(reply, block.range);
      return { key, provider, signature: reply?.signature };
    });
  }

  /** `name` is `provider::NAME::FUNCTION`, or the same with an alias before the function. */
  lookup(node: ModuleNode, name: string, pending: Promise<unknown>[]): LanguageFunction | undefined {
    const [namespace, localName = "", ...rest] = name.split("::");
    const source = node.module.requiredProviders.get(localName)?.source;
    const functionName = rest.pop();
    if (namespace !== "provider" || source === undefined || functionName === undefined) return undefined;
    const plain = answerOf(this.#providers, source, pending, () => this.catalog.start(source));
    if (!plain) return undefined;
    const listed = plain.schema.function(functionName);
    // One that has resources is not configured for this, or a misspelt name would sign in to a cloud, even in `validate`.
    const offer: Offer | undefined =
      listed || plain.schema.typeNames("managed").length > 0
        ? { key: source, provider: plain, signature: listed }
        : this.#fromSettings(node, { name: localName, alias: rest[0] }, functionName, pending);
    if (!offer?.signature) return undefined;
    const { provider, signature } = offer;

    return externalFunction(signature, (args) => {
      if (!args.every(isWhollyKnown)) return unknownValue(signature.returns);
      const key = `${offer.key} ${functionName} ${valueToJson(tupleValue(args), DYNAMIC)}`;
      const reply = answerOf(this.#results, key, pending, () => provider.callFunction(functionName, args));
      const error = reply?.diagnostics.find(({ severity }) => severity === "error");
      if (error) throw new FunctionError(error.detail || error.summary);
      return reply?.value ?? unknownValue(signature.returns);
    });
  }
}

/**
 * An expression is evaluated again until every provider function in it has its answer. If `uuid()` gave another
 * result in each round, a provider function that takes it would never have one.
 */
export class Replay {
  /** By function and arguments, in the order of the calls. */
  readonly #results = new Map<LanguageFunction, Map<string, Value[]>>();

  /** The context for one more round, in which impure functions give what they gave before. */
  round(functions: FunctionContext): FunctionContext {
    const used = new Map<Value[], number>();
    return {
      ...functions,
      replay: (fn, args, call) => {
        const byArguments = getOrCreate(this.#results, fn, () => new Map<string, Value[]>());
        const results = getOrCreate(byArguments, valueToJson(tupleValue(args), DYNAMIC), () => []);
        const turn = used.get(results) ?? 0;
        used.set(results, turn + 1);
        return (results[turn] ??= call());
      },
    };
  }
}
