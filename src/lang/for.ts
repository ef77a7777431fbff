import type { Expression, For } from "../hcl/ast.js";
import { integerValue } from "../values/arithmetic.js";
import { withMarks } from "../values/marks.js";
import { quoteText } from "../values/text.js";
import { isPrimitiveType } from "../values/type-operations.js";
import { BOOL, STRING } from "../values/types.js";
import {
  isMapping,
  isSequence,
  objectValue,
  stringValue,
  tupleValue,
  type Marks,
  type Value,
} from "../values/value.js";
import { charactersIn, checkCharacters, checkKeys } from "./budget.js";
import { ANYTHING, bind, reject, type Context } from "./context.js";
import { valueOf } from "./expression.js";
import { aValueOf, castTo, type Role } from "./operand.js";
import { recentLoop } from "./recent.js";

const INVALID_FILTER = "Invalid 'for' condition";
const FILTER: Role = { type: BOOL, name: "A condition", summary: INVALID_FILTER, nullSummary: INVALID_FILTER };
const KEY: Role = { type: STRING, name: "A key", summary: "Invalid object key", nullSummary: "Invalid object key" };

export const isIterable = ({ type }: Value): boolean => !isPrimitiveType(type);

/** Keys and values. A set's elements are their own keys. */
export function elementsOf(collection: Value): (readonly [Value, Value])[] {
  if (isMapping(collection)) return Array.from(collection.entries, ([key, value]) => [stringValue(key), value]);
  if (!isSequence(collection)) return [];
  return collection.items.map((item, index) => [collection.kind === "set" ? item : integerValue(index), item]);
}

class Loop {
  private marks: Marks;
  private known: boolean;
  /** After one unusable key or condition, the rest would only repeat the error. */
  private failed = false;
  private characters = 0;
  private readonly items: Value[] = [];
  private readonly groups = new Map<string, [Value, ...Value[]]>();

  constructor(
    private readonly node: For,
    private readonly collection: Value,
    private readonly context: Context,
  ) {
    this.marks = collection.marks;
    this.known = collection.kind !== "unknown";
  }

  run(): Value {
    const { node, context } = this;
    // A filter that can never work is an error even when there is nothing to filter.
    if (node.condition) {
      const errors = context.diagnostics.errorCount;
      const trial = this.enter(ANYTHING, ANYTHING);
      const keep = castTo(FILTER, valueOf(node.condition, trial), node.condition.range, trial);
      if (keep && !this.known) this.marks |= keep.marks;
      if (context.diagnostics.errorCount > errors) return ANYTHING;
    }
    for (const [key, value] of elementsOf(this.collection)) {
      this.visit(this.enter(key, value));
      if (this.failed) break;
    }
    return withMarks(this.known ? this.result() : ANYTHING, this.marks);
  }

  private enter(key: Value, value: Value): Context {
    const { keyName, valueName } = this.node;
    this.context.budget.countRound();
    const outer = keyName === undefined ? this.context : bind(this.context, keyName, key, 0);
    return bind(outer, valueName, value, this.collection.marks);
  }

  /** Evaluates a part that decides the shape of the result, which therefore takes its marks. */
  private decide(role: Role, expression: Expression, context: Context): Value | undefined {
    const given = valueOf(expression, context);
    const value = given.kind === "unknown" ? given : castTo(role, given, expression.range, context);
    this.marks |= given.marks;
    this.failed ||= !value;
    this.known &&= value !== undefined && value.kind !== "unknown";
    return value;
  }

  private element(context: Context): Value {
    const value = valueOf(this.node.value, context);
    context.budget.countElements(1);
    checkCharacters((this.characters += charactersIn(value)));
    return value;
  }

  private visit(context: Context): void {
    const { node } = this;
    if (node.condition) {
      const keep = this.decide(FILTER, node.condition, context);
      if (keep?.kind !== "bool" || !keep.value) return;
    }
    if (!node.key) {
      this.items.push(this.element(context));
      return;
    }
    const key = this.decide(KEY, node.key, context);
    if (key?.kind !== "string") return;
    const value = this.element(context);
    const group = this.groups.get(key.value);
    if (!group) {
      checkKeys(this.groups.set(key.value, [value]).size);
    } else if (node.grouped) {
      group.push(value);
    } else {
      const named = key.marks || context.covered ? "the same key" : `the key ${quoteText(key.value)}`;
      const detail = `Two elements gave ${named}. To gather such values in a tuple, write "..." after the value.`;
      reject(context, "Duplicate object key", detail, node.key.range);
    }
  }

  private result(): Value {
    const { key, grouped } = this.node;
    if (!key) return tupleValue(this.items);
    return objectValue(Array.from(this.groups, ([name, all]) => [name, grouped ? tupleValue(all) : all[0]]));
  }
}

export function evaluateFor(node: For, context: Context): Value {
  const collection = valueOf(node.collection, context);
  const { range } = node.collection;
  if (collection.kind === "null") {
    return reject(context, "Iteration over null value", "A for expression needs a collection, not null.", range);
  }
  if (!isIterable(collection)) {
    const detail = `A for expression needs a collection, but this is ${aValueOf(collection.type)}.`;
    return reject(context, "Iteration over non-iterable value", detail, range);
  }
  if (collection.type.kind === "dynamic") return ANYTHING;
  return recentLoop(node, collection, context, () => new Loop(node, collection, context).run());
}
