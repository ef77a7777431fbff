// Every instance of a block evaluates the same expressions. Work on a large value that they share is done once.
import { getOrCreate, memoised } from "../base/maps.js";
import type { For } from "../hcl/ast.js";
import { freeTraversals, visitExpression } from "../hcl/visit.js";
import { identical } from "../values/equality.js";
import { childrenOf } from "../values/inspect.js";
import { contentsOf, isLarge, widthOf } from "../values/summary.js";
import { typesEqual } from "../values/type-operations.js";
import { isContainer, type Value } from "../values/value.js";
import { ANYTHING, type Context } from "./context.js";
import { isPureFunction } from "./functions/table.js";
import { subjectOf } from "./reference-values.js";

const MOST_KEPT = 8;
const LONG_TEXT = 10_000;
/** Inputs that take longer than this to compare count as different. */
const MOST_COMPARED = 64;

/** Unlike `identical`, it minds marks and types, and may say no to equal values. */
function areSame(first: readonly Value[], second: readonly Value[]): boolean {
  let compared = 0;
  const allSame = (a: readonly Value[], b: readonly Value[]): boolean =>
    a.length === b.length && a.every((value, at) => same(value, b[at]));
  const same = (a: Value, b: Value | undefined): boolean => {
    if (a === b) return true;
    if (a.kind !== b?.kind || a.marks !== b.marks || a.kind === "unknown") return false;
    if (a.kind === "number") return b.kind === "number" && a.value === b.value && a.precision === b.precision;
    if (!isContainer(a) || !isContainer(b)) return identical(a, b) && typesEqual(a.type, b.type);
    if (contentsOf(a) === contentsOf(b)) return a.type === b.type;
    if ((compared += widthOf(a)) > MOST_COMPARED || widthOf(a) !== widthOf(b)) return false;
    return allSame([...childrenOf(a)], [...childrenOf(b)]) && identical(a, b) && typesEqual(a.type, b.type);
  };
  return allSame(first, second);
}

const isCostly = (value: Value): boolean =>
  value.kind === "string" ? value.value.length >= LONG_TEXT : isLarge(value);

type Entry<Result> = Readonly<{ inputs: readonly Value[]; evaluation: unknown; result: Result }>;

/** The last few results of each part of an expression, for a result that depends on its inputs alone. */
export class Recent<Result> {
  readonly #entries = new WeakMap<object, Entry<Result>[]>();

  get(node: object, inputs: readonly Value[], { scope, diagnostics }: Context, compute: () => Result): Result {
    if (!inputs.some(isCostly)) return compute();
    const entries = getOrCreate(this.#entries, node, () => []);
    const evaluation = scope?.functions;
    const known = entries.find((entry) => entry.evaluation === evaluation && areSame(entry.inputs, inputs));
    if (known) return known.result;
    const reported = diagnostics.all.length;
    const result = compute();
    if (diagnostics.all.length === reported && entries.unshift({ inputs, evaluation, result }) > MOST_KEPT)
      entries.pop();
    return result;
  }
}

const loopBodyOf = memoised((node: For) => {
  const parts = [node.key, node.value, node.condition].filter((part) => part !== undefined);
  let isPure = true;
  for (const part of parts) {
    visitExpression(part, (inner) => (isPure &&= inner.kind !== "call" || isPureFunction(inner.name)));
  }
  const bound = [node.valueName, node.keyName ?? node.valueName];
  return { isPure, traversals: parts.flatMap((part) => freeTraversals(part, bound)) };
});

const loops = new Recent<Value>();

export function recentLoop(node: For, collection: Value, context: Context, run: () => Value): Value {
  if (!isLarge(collection) || !loopBodyOf(node).isPure) return run();
  const subjects = loopBodyOf(node).traversals.map((traversal) => subjectOf(traversal, context)?.value ?? ANYTHING);
  return loops.get(node, [collection, ...subjects], context, run);
}
