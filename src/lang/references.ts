// Finds what an expression or a body refers to, as written: through untaken branches too.
import type { Diagnostics } from "../diagnostics/diagnostic.js";
import type { Expression, Traversal } from "../hcl/ast.js";
import type { Body } from "../hcl/body.js";
import { asKeyword, asTraversal } from "../hcl/static.js";
import { visitExpression, type Visitor } from "../hcl/visit.js";
import type { BlockSchema } from "../values/schema.js";
import { layoutOf, type Layout } from "./layout.js";
import { interpretTraversal, type Reference } from "./reference.js";

export type { Reference };

type Findings = Readonly<{ references: Reference[]; invalid: Traversal[] }>;

function collect(walk: (visitor: Visitor) => void): Findings {
  const findings: Findings = { references: [], invalid: [] };
  walk({
    traversal(traversal) {
      const reference = interpretTraversal(traversal);
      if ("kind" in reference) findings.references.push(reference);
      else findings.invalid.push(traversal);
    },
  });
  return findings;
}

function visitSurveyed(body: Body, visitor: Visitor, bound: readonly string[]): void {
  const { attributes, blocks } = body.survey();
  for (const { expression } of attributes.values()) visitExpression(expression, visitor, bound);
  for (const block of blocks) {
    if (block.type !== "dynamic") {
      visitSurveyed(block.body, visitor, bound);
      continue;
    }
    const inside = block.body.survey();
    const iterator = inside.attributes.get("iterator");
    const inner = [...bound, (iterator ? asKeyword(iterator.expression) : block.labels[0]) ?? ""];
    for (const { name, expression } of inside.attributes.values()) {
      if (name !== "iterator") visitExpression(expression, visitor, name === "for_each" ? bound : inner);
    }
    for (const content of inside.blocks) visitSurveyed(content.body, visitor, inner);
  }
}

function visitLayout(layout: Layout, visitor: Visitor, bound: readonly string[]): void {
  for (const field of layout.fields) {
    if (field.kind === "attribute") visitExpression(field.expression, visitor, bound);
    if (field.kind !== "blocks") continue;
    for (const { dynamic, layout: nested } of field.blocks) {
      const inner = dynamic ? [...bound, dynamic.iterator] : bound;
      if (dynamic) visitExpression(dynamic.forEach, visitor, bound);
      for (const label of dynamic?.labels ?? []) visitExpression(label, visitor, inner);
      visitLayout(nested, visitor, inner);
    }
  }
}

const memo = new WeakMap<Expression | Body | Layout, Findings>();

function findingsIn(subject: Expression | Body | Layout): Findings {
  let findings = memo.get(subject);
  if (!findings) {
    findings = collect((visitor) => {
      if ("fields" in subject) visitLayout(subject, visitor, []);
      else if ("kind" in subject) visitExpression(subject, visitor, []);
      else visitSurveyed(subject, visitor, []);
    });
    memo.set(subject, findings);
  }
  return findings;
}

export function referencesIn(expression: Expression): readonly Reference[] {
  return findingsIn(expression).references;
}

/** Without a schema, the iterator of a dynamic block in JSON cannot be told from a resource type. */
export function referencesInBody(body: Body, schema?: BlockSchema): readonly Reference[] {
  return findingsIn(schema ? layoutOf(body, schema) : body).references;
}

/** A malformed reference is an error wherever it stands, even in a branch that is not taken or inside `try`. */
export function checkReferences(subject: Expression | Layout, diagnostics: Diagnostics): boolean {
  const { invalid } = findingsIn(subject);
  for (const traversal of invalid) asReference(traversal, diagnostics);
  return invalid.length === 0;
}

/** For a place that takes a reference and nothing else, such as an item of `depends_on`. */
export function asReference(expression: Expression, diagnostics: Diagnostics): Reference | undefined {
  const traversal = asTraversal(expression);
  if (!traversal) {
    diagnostics.error(
      "Invalid expression",
      "This must be a plain reference: names and constant indexes, with no call, operator or template.",
      expression.range,
    );
    return undefined;
  }
  const reference = interpretTraversal(traversal);
  if ("kind" in reference) return reference;
  diagnostics.add(reference);
  return undefined;
}
