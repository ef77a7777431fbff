// The evaluator is synchronous and providers are not. A call that has no answer yet gives an unknown value and
// notes what it waits for; the caller waits, then evaluates again.
import type { ProviderSource } from "../addresses/provider.js";
import { getOrCreate } from "../base/maps.js";
import type { ModuleNode } from "../config/model.js";
import { externalFunction } from "../lang/functions/external.js";
import { FunctionError, type LanguageFunction } from "../lang/functions/function.js";
import type { Provider, ProviderCatalog, Reply } from "../providers/provider.js";
import { isWhollyKnown } from "../values/inspect.js";
import { valueToJson } from "../values/json.js";
import { DYNAMIC } from "../values/types.js";
import { tupleValue, unknownValue, type Value } from "../values/value.js";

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

export class ProviderFunctions {
  readonly #providers = new Map<ProviderSource, Question<Provider>>();
  readonly #results = new Map<string, Question<Reply<{ value: Value }>>>();

  constructor(private readonly catalog: ProviderCatalog) {}

  /** `name` is `provider::NAME::FUNCTION`, or the same with an alias before the function. */
  lookup({ module }: ModuleNode, name: string, pending: Promise<unknown>[]): LanguageFunction | undefined {
    const [namespace, localName = "", ...rest] = name.split("::");
    const source = module.requiredProviders.get(localName)?.source;
    const functionName = rest.at(-1);
    if (namespace !== "provider" || source === undefined || functionName === undefined) return undefined;
    const provider = answerOf(this.#providers, source, pending, () => this.catalog.start(source));
    const signature = provider?.schema.function(functionName);
    if (!provider || !signature) return undefined;

    return externalFunction(signature, (args) => {
      if (!args.every(isWhollyKnown)) return unknownValue(signature.returns);
      const key = `${source} ${functionName} ${valueToJson(tupleValue(args), DYNAMIC)}`;
      const reply = answerOf(this.#results, key, pending, () => provider.callFunction(functionName, args));
      const error = reply?.diagnostics.find(({ severity }) => severity === "error");
      if (error) throw new FunctionError(error.detail || error.summary);
      return reply?.value ?? unknownValue(signature.returns);
    });
  }
}
