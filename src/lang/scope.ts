import type { Diagnostics } from "../base/diagnostic.js";
import type { Value } from "../values/value.js";
import type { FunctionContext, LanguageFunction } from "./functions/function.js";
import type { Reference } from "./references.js";

/** All that an expression can see. */
export interface Scope {
  /** The value of the reference's subject, such as every instance of a resource. The evaluator walks `rest`. */
  resolve(reference: Reference, diagnostics: Diagnostics): Value;
  /** Finds a function by its whole name, as in `provider::aws::arn_parse`. */
  lookupFunction?(name: string): LanguageFunction | undefined;
  readonly functions: FunctionContext;
}
