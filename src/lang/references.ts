// Finds what an expression or a body refers to, as written: through untaken branches too.
import type { Diagnostics } from "../base/diagnostic.js";
import { memoised } from "../base/maps.js";
import type { Expression, Traversal } from "../hcl/ast.js";
import type { Body } from "../hcl/body.js";
import { asKeyword, asTraversal } from "../hcl/static.js";
import { freeTraversals } from "../hcl/visit.js";
import type { BlockSchema } from "../values/schema.js";
import { bodyLayout, type BodyLayout } from "./body-layout.js";
import { interpretTraversal, type Reference } from "./reference.js";

export type { Reference };

type FoundReferences = Readonly<{ references: Reference[]; invalid: Traversal[] }>;

/** `bound` are the iterators of the dynamic blocks around the expression. */
type Visit = (expression: Expression, bound: readonly string[]) => void;

function visitSurveyed(body: Body, visit: Visit, bound: readonly string[]): void {
  const { attributes, blocks } = body.survey();
  for (const { expression } of attributes.values()) visit(expression, bound);
  for (const block of blocks) {
    if (block.type !== "dynamic") {
      visitSurveyed(block.body, visit, bound);
      continue;
    }
    const inside = block.body.survey();
    const iterator = inside.attributes.get("iterator");
    const inner = [...bound, (iterator ? asKeyword(iterator.expression) : block.labels[0]) ?? ""];
    for (const { name, expression } of inside.attributes.values()) {
      if (name !== "iterator") visit(expression, name === "for_each" ? bound : inner);
    }
    for (const content of inside.blocks) visitSurveyed(content.body, visit, inner);
  }
}

function visitLayout(layout: BodyLayout, visit: Visit, bound: readonly string[]): void {
  for (const field of layout.fields) {
    if (field.kind === "attribute") visit(field.expression, bound);
    if (field.kind !== "blocks") continue;
    for (const { dynamic, layout: nested } of field.blocks) {
      const inner = dynamic ? [...bound, dynamic.iterator] : bound;
      if (dynamic) visit(dynamic.forEach, bound);
      for (const label of dynamic?.labels ?? []) visit(label, inner);
      visitLayout(nested, visit, inner);
    }
  }
}

type Source = Expression | Body | BodyLayout;

function findIn(source: Source): FoundReferences {
  const findings: FoundReferences = { references: [], invalid: [] };
  const visit: Visit = (expression, bound) => {
    for (const traversal of freeTraversals(expression, bound)) {
      const reference = interpretTraversal(traversal);
      if ("kind" in reference) findings.references.push(reference);
      else findings.invalid.push(traversal);
    }
  };
  if ("fields" in source) visitLayout(source, visit, []);
  else if ("kind" in source) visit(source, []);
  else visitSurveyed(source, visit, []);
  return findings;
}

const findingsIn: (source: Source) => FoundReferences = memoised(findIn);

export function referencesIn(expression: Expression): readonly Reference[] {
  return findingsIn(expression).references;
}

/** Without a schema, the iterator of a dynamic block in JSON cannot be told from a resource type. */
export function referencesInBody(body: Body, schema?: BlockSchema): readonly Reference[] {
  return findingsIn(schema ? bodyLayout(body, schema) : body).references;
}

/** A malformed reference is an error wherever it stands, even in a branch that is not taken or inside `try`. */
export function checkReferences(subject: Expression | BodyLayout, diagnostics: Diagnostics): boolean {
  const { invalid } = findingsIn(subject);
  for (const traversal of invalid) asReference(traversal, diagnostics);
  return invalid.length === 0;
}

/** For a place that takes a reference and nothing else, such as an item of `depends_on`. */
export function asReference(expression: Expression, diagnostics: Diagnostics): Reference | undefined {
  const traversal = asTraversal(expression);
  if (!traversal) {
    diagnostics.error(
      "invalid-reference",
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
