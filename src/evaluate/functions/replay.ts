import { getOrCreate } from "../../base/maps.js";
import type { FunctionContext, LanguageFunction } from "../../lang/functions/function.js";
import { valueToJson } from "../../values/json.js";
import { DYNAMIC } from "../../values/types.js";
import { tupleValue, type Value } from "../../values/value.js";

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
