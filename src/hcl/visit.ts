import type { Call, Expression, Step, Traversal } from "./ast.js";
import { templateOf } from "./parse.js";

/** `bound` are the names that the `for` expressions around the part have bound. */
type Visitor = (part: Expression, bound: readonly string[]) => void;

/** The second argument of `convert` is a type, whose words are not references. */
export function takesType({ name }: Call): boolean {
  return name === "convert" || name === "core::convert";
}

function indexesIn(steps: readonly Step[]): Expression[] {
  return steps.flatMap((step) => {
    if (step.kind === "index") return [step.key];
    return step.kind === "splat" ? indexesIn(step.each) : [];
  });
}

const isBareKey = (key: Expression): boolean => key.kind === "traversal" && key.steps.length === 0;

/** The parts that are evaluated with the same names bound as the node itself. */
function operandsOf(node: Expression): readonly Expression[] {
  switch (node.kind) {
    case "literal":
    case "traversal":
      return [];
    case "access":
      return [node.source, ...indexesIn(node.steps)];
    case "binary":
      return [node.first, ...node.rest.map(({ operand }) => operand)];
    case "unary":
      return [node.operand];
    case "conditional":
      return [node.condition, node.whenTrue, node.whenFalse];
    case "call":
      return takesType(node) ? node.args.slice(0, 1) : node.args;
    case "for":
      return [node.collection];
    case "tuple":
      return node.items;
    case "object":
      return node.items.flatMap(({ key, value }) => (isBareKey(key) ? [value] : [key, value]));
    case "template":
      return node.parts;
    case "wrapped":
      return [node.inner];
    case "join":
      return [node.loop];
    case "json-string": {
      const { expression } = templateOf(node);
      return expression ? [expression] : [];
    }
  }
}

/** Visits the expression, then every part of it that could be evaluated, in the order written. */
export function visitExpression(node: Expression, visit: Visitor, bound: readonly string[] = []): void {
  visit(node, bound);
  for (const operand of operandsOf(node)) visitExpression(operand, visit, bound);
  if (node.kind !== "for") return;
  const inner = [...bound, node.valueName, node.keyName ?? node.valueName];
  for (const part of [node.key, node.value, node.condition]) if (part) visitExpression(part, visit, inner);
}

/** The traversals whose root is bound neither by a `for` nor by the caller. */
export function freeTraversals(expression: Expression, boundOutside: readonly string[] = []): Traversal[] {
  const found: Traversal[] = [];
  const visit: Visitor = (part, bound) => {
    if (part.kind === "traversal" && !bound.includes(part.root)) found.push(part);
  };
  visitExpression(expression, visit, boundOutside);
  return found;
}
