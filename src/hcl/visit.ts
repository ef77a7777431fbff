import type { Call, Expression, Step, Traversal } from "./ast.js";
import { templateOf } from "./parse.js";

export type Visitor = Readonly<{
  /** Called only when the root is not a name that a `for` or the caller has bound. */
  traversal(traversal: Traversal): void;
}>;

/** The second argument of `convert` is a type, whose words are not references. */
export function takesType({ name }: Call): boolean {
  return name === "convert" || name === "core::convert";
}

function visitSteps(steps: readonly Step[], visitor: Visitor, bound: readonly string[]): void {
  for (const step of steps) {
    if (step.kind === "index") visitExpression(step.key, visitor, bound);
    else if (step.kind === "splat") visitSteps(step.each, visitor, bound);
  }
}

export function visitExpression(node: Expression, visitor: Visitor, bound: readonly string[]): void {
  switch (node.kind) {
    case "literal":
      return;
    case "traversal":
      if (!bound.includes(node.root)) visitor.traversal(node);
      return;
    case "access":
      visitExpression(node.source, visitor, bound);
      return visitSteps(node.steps, visitor, bound);
    case "binary":
      visitExpression(node.first, visitor, bound);
      for (const { operand } of node.rest) visitExpression(operand, visitor, bound);
      return;
    case "unary":
      return visitExpression(node.operand, visitor, bound);
    case "conditional":
      for (const part of [node.condition, node.whenTrue, node.whenFalse]) visitExpression(part, visitor, bound);
      return;
    case "call":
      for (const argument of takesType(node) ? node.args.slice(0, 1) : node.args)
        visitExpression(argument, visitor, bound);
      return;
    case "for": {
      visitExpression(node.collection, visitor, bound);
      const inner = [...bound, node.valueName, node.keyName ?? node.valueName];
      for (const part of [node.key, node.value, node.condition]) if (part) visitExpression(part, visitor, inner);
      return;
    }
    case "tuple":
      for (const item of node.items) visitExpression(item, visitor, bound);
      return;
    case "object":
      for (const { key, value } of node.items) {
        if (key.kind !== "traversal" || key.steps.length > 0) visitExpression(key, visitor, bound);
        visitExpression(value, visitor, bound);
      }
      return;
    case "template":
      for (const part of node.parts) visitExpression(part, visitor, bound);
      return;
    case "wrapped":
      return visitExpression(node.inner, visitor, bound);
    case "join":
      return visitExpression(node.loop, visitor, bound);
    case "json-string": {
      const { expression } = templateOf(node);
      if (expression) visitExpression(expression, visitor, bound);
    }
  }
}
