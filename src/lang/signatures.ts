import { present } from "../base/diagnostic.js";
import { BOOL, DYNAMIC, type Type } from "../values/types.js";
import { unknownValue } from "../values/value.js";
import { anything, text } from "./functions/arguments.js";
import type { Signature } from "./functions/external.js";
import { FunctionError, type LanguageFunction } from "./functions/function.js";
import { builtInFunction, functionNames } from "./functions/table.js";

/** The functions that are part of the evaluator. */
const OF_EVALUATOR: Readonly<Record<string, Signature>> = {
  can: { parameters: [anything("expression")], returns: BOOL },
  convert: { parameters: [anything("value"), anything("type")], returns: DYNAMIC },
  templatefile: { parameters: [text("path"), anything("vars")], returns: DYNAMIC },
  templatestring: { parameters: [text("template"), anything("vars")], returns: DYNAMIC },
  try: { parameters: [], variadic: anything("expressions"), returns: DYNAMIC },
};

/** What it returns when nothing is known of its arguments but their declared types. */
function returnTypeOf({ parameters, variadic, returns }: LanguageFunction): Type {
  if (typeof returns !== "function") return returns;
  const args = [...parameters, ...(variadic ? [variadic] : [])].map(({ type }) => unknownValue(type));
  try {
    return returns(args);
  } catch (error) {
    if (error instanceof FunctionError) return DYNAMIC;
    throw error;
  }
}

/** Every function of the language, by name. */
export function builtInSignatures(): Map<string, Signature> {
  const signatures = new Map(Object.entries(OF_EVALUATOR));
  for (const name of functionNames()) {
    const fn = present(builtInFunction(name), "the function");
    signatures.set(name, { parameters: fn.parameters, variadic: fn.variadic, returns: returnTypeOf(fn) });
  }
  return signatures;
}
