import { DYNAMIC } from "../../../values/types.js";
import { nullValue, type Value } from "../../../values/value.js";
import type { FunctionParameter, FunctionSignature, ProviderDiagnostic, Reply } from "../../provider.js";
import { providerError } from "../../reply.js";
import { METHODS } from "../protocol.js";
import { valueFromWire, valueToWire } from "../wire.js";
import type { Caller } from "./caller.js";

const NULL: Value = nullValue();

/** Unlike other calls, this one answers with one error of its own kind, which may blame an argument. */
export async function callFunction(
  caller: Caller,
  name: string,
  signature: FunctionSignature,
  args: readonly Value[],
): Promise<Reply<{ value: Value }>> {
  const parameterAt = (index: number): FunctionParameter | undefined =>
    signature.parameters[index] ?? signature.variadic;
  let problem: ProviderDiagnostic | undefined;
  const reply = await caller.call(
    METHODS.callFunction,
    { value: NULL },
    () => ({ name, arguments: args.map((value, index) => valueToWire(value, parameterAt(index)?.type ?? DYNAMIC)) }),
    ({ result, error }) => {
      if (!error) return { value: valueFromWire(result, signature.returns) };
      const { text = "", functionArgument } = error;
      const parameter = functionArgument === undefined ? undefined : parameterAt(functionArgument);
      problem = parameter
        ? providerError("Invalid function argument", `Invalid value for "${parameter.name}" parameter: ${text}`)
        : providerError("Error in function call", text);
      return { value: NULL };
    },
  );
  return problem ? { ...reply, diagnostics: [problem] } : reply;
}
