import { isWhollyKnown } from "../../values/inspect.js";
import type { Type } from "../../values/types.js";
import { unknownValue, type Value } from "../../values/value.js";
import { parameterAt, type LanguageFunction, type Parameter } from "./function.js";

export type Signature = Readonly<{ parameters: readonly Parameter[]; variadic?: Parameter; returns: Type }>;

const takingAnyType = (parameter: Parameter): Parameter => ({ ...parameter, allowDynamic: true });

/** A provider's function. `call` gets converted arguments without marks, and throws FunctionError to fail. */
export function externalFunction(
  { parameters, variadic, returns }: Signature,
  call: (args: readonly Value[]) => Value,
): LanguageFunction {
  const fn: LanguageFunction = {
    parameters: parameters.map(takingAnyType),
    variadic: variadic && takingAnyType(variadic),
    returns,
    nullable: true,
    call(args) {
      const ready = args.every((argument, at) => parameterAt(fn, at)?.allowUnknown || isWhollyKnown(argument));
      return ready ? call(args) : unknownValue(returns);
    },
  };
  return fn;
}
