import type { Signature } from "../../lang/functions/external.js";
import { builtInSignatures } from "../../lang/signatures.js";

export type FunctionList = Readonly<{ functions: ReadonlyMap<string, Signature> }>;

/** The functions of the language, under their plain names and those with `core::`. */
export function listFunctions(): FunctionList {
  const plain = [...builtInSignatures()];
  return { functions: new Map([...plain, ...plain.map(([name, signature]) => [`core::${name}`, signature] as const)]) };
}
