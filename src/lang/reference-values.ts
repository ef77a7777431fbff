// Tells what the references in a failed expression held. None of this runs unless something has failed.
import { Diagnostics, type ReferenceValue } from "../base/diagnostic.js";
import { distinctBy } from "../base/maps.js";
import { encloses, type SourceRange } from "../base/source.js";
import type { Expression, Traversal } from "../hcl/ast.js";
import { pathOf } from "../hcl/static.js";
import { freeTraversals, visitExpression } from "../hcl/visit.js";
import { formatNumber } from "../values/number.js";
import { childAt, formatPath } from "../values/path.js";
import { quoteText } from "../values/text.js";
import { SENSITIVE, type Value } from "../values/value.js";
import { boundValue, newContext, type Context, type Scope } from "./context.js";
import { aValueOf } from "./operand.js";
import { interpretTraversal } from "./reference.js";

/** A longer text would bury the message. */
const LONGEST_SHOWN = 100;
/** Each costs a walk over the whole expression. */
const MAX_EXPLAINED_ERRORS = 20;

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** It never looks inside a collection, so a mark on an element needs no care. */
function statementAbout(value: Value): string {
  if (value.marks) return value.marks & SENSITIVE ? "has a sensitive value" : "has an ephemeral value";
  switch (value.kind) {
    case "unknown":
      return value.type.kind === "dynamic" ? "is not known yet" : `is ${aValueOf(value.type)} that is not known yet`;
    case "null":
      return "is null";
    case "bool":
      return `is ${value.value}`;
    case "number":
    case "string": {
      const text = value.kind === "number" ? formatNumber(value.value) : quoteText(value.value.slice(0, LONGEST_SHOWN));
      return text.length > LONGEST_SHOWN ? `is a long ${value.kind}` : `is ${text}`;
    }
    case "list":
    case "set":
    case "tuple":
      return `is ${aValueOf(value.type)} with ${counted(value.items.length, "element")}`;
    case "map":
      return `is ${aValueOf(value.type)} with ${counted(value.entries.size, "element")}`;
    case "object":
      return `is an object with ${counted(value.entries.size, "attribute")}`;
  }
}

/** The value that a traversal starts from, and how many of its steps only name that value. */
export function subjectOf(
  traversal: Traversal,
  context: Context,
): Readonly<{ value: Value; steps: number }> | undefined {
  const bound = boundValue(context, traversal.root);
  if (bound) return { value: bound, steps: 0 };
  const reference = interpretTraversal(traversal);
  if (!("kind" in reference) || !context.scope) return undefined;
  const found = new Diagnostics();
  const value = context.scope.resolve(reference, found);
  return found.hasErrors ? undefined : { value, steps: traversal.steps.length - reference.rest.length };
}

/** Follows the traversal as far as it leads, but never into a marked value. */
function describe(traversal: Traversal, context: Context): ReferenceValue | undefined {
  const subject = subjectOf(traversal, context);
  if (!subject) return undefined;
  const path = pathOf(traversal.steps);
  let { value, steps } = subject;
  for (const step of path.slice(steps)) {
    const child = value.marks || value.kind === "set" ? undefined : childAt(value, step);
    if (!child) break;
    value = child;
    steps++;
  }
  return { traversal: formatPath([traversal.root, ...path.slice(0, steps)]), statement: statementAbout(value) };
}

/** A loop's own variables are left out: by now they are gone. */
function valuesWithin(range: SourceRange, expression: Expression, context: Context): ReferenceValue[] {
  const described = freeTraversals(expression)
    .filter((traversal) => encloses(range, traversal.range))
    .flatMap((traversal) => describe(traversal, context) ?? []);
  return distinctBy(described, ({ traversal }) => traversal);
}

/** A step such as `[2]` is not an expression, so an error in one is about all that it is a step of. */
function smallestPartAround(range: SourceRange, expression: Expression): SourceRange {
  let smallest = expression.range;
  visitExpression(expression, (part) => {
    if (encloses(part.range, range) && encloses(smallest, part.range)) smallest = part.range;
  });
  return smallest;
}

/** Adds the values to the errors that the expression gave. `errorsBefore` is the count from before it was evaluated. */
export function explainErrors(expression: Expression, context: Context, errorsBefore: number): void {
  const { all, errorCount } = context.diagnostics;
  const from = all.length - (errorCount - errorsBefore);
  for (const [offset, error] of all.slice(from, from + MAX_EXPLAINED_ERRORS).entries()) {
    if (!error.range || !encloses(expression.range, error.range)) continue;
    const values = valuesWithin(smallestPartAround(error.range, expression), expression, context);
    if (values.length > 0) all[from + offset] = { ...error, values };
  }
}

/** For an error about the result of an expression that has been evaluated in this scope, such as a false condition. */
export function referenceValues(expression: Expression, scope: Scope): ReferenceValue[] {
  return valuesWithin(expression.range, expression, newContext(scope, new Diagnostics()));
}
