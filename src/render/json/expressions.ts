import { formatResourceName } from "../../addresses/instance.js";
import { Diagnostics } from "../../diagnostics/diagnostic.js";
import type { Expression } from "../../hcl/ast.js";
import type { Body } from "../../hcl/body.js";
import { evaluateConstant } from "../../lang/evaluate.js";
import { referencesIn, type Reference } from "../../lang/references.js";
import { isWhollyKnown } from "../../values/inspect.js";
import type { WritableJson } from "../../values/json-text.js";
import { sortedByKey } from "../../values/key-order.js";
import { formatPath } from "../../values/path.js";
import type { BlockSchema } from "../../values/schema.js";
import { groupBy } from "../text.js";
import { knownJson, mapJson, type JsonFields } from "./values.js";

function subjectOf(reference: Reference): string {
  if (reference.kind === "self") return "self";
  if (reference.kind === "resource") return formatResourceName(reference.resource);
  return `${reference.kind === "variable" ? "var" : reference.kind}.${reference.name}`;
}

export function referenceText(reference: Reference, steps = reference.rest.length): string {
  return formatPath([subjectOf(reference), ...reference.rest.slice(0, steps)]);
}

/** Each reference is followed by all that it is inside, down to its subject. */
function withParents(reference: Reference): string[] {
  const { kind, rest } = reference;
  const texts = Array.from({ length: rest.length + 1 }, (_, less) => referenceText(reference, rest.length - less));
  // Of a module's instance and the module, only the module is listed after one of its outputs.
  const viaInstance = kind === "module" && typeof rest[0] === "object" && rest.length > 1;
  return viaInstance ? texts.slice(0, -1) : texts;
}

export function expressionJson(expression: Expression): JsonFields {
  const references = referencesIn(expression);
  if (references.length > 0) return { references: references.flatMap(withParents) };
  const diagnostics = new Diagnostics();
  const value = evaluateConstant(expression, diagnostics);
  return diagnostics.hasErrors || !isWhollyKnown(value) ? {} : { constant_value: knownJson(value) };
}

/** The arguments and static blocks as written. Without a schema there are only the arguments. */
export function expressionsJson(body: Body, schema: BlockSchema | undefined): Map<string, WritableJson> {
  if (!schema) return mapJson(sortedByKey(body.survey().attributes), ({ expression }) => expressionJson(expression));
  const labels = [...schema.blocks].map(([name, { nesting }]) => [name, nesting === "map" ? ["key"] : []] as const);
  const wanted = { attributes: [...schema.attributes.keys()], blocks: Object.fromEntries(labels) };
  const { attributes, blocks } = body.partialContent(wanted, new Diagnostics());
  const nested = mapJson(
    groupBy(blocks, ({ type }) => type),
    (group, type) => {
      const { nesting, block } = schema.blocks.get(type) ?? {};
      const bodies = group.map((one) => [one.labels[0] ?? "", expressionsJson(one.body, block)] as const);
      if (nesting === "map") return new Map(bodies);
      return nesting === "list" || nesting === "set" ? bodies.map(([, json]) => json) : bodies[0]?.[1];
    },
  );
  return sortedByKey([...mapJson(attributes, ({ expression }) => expressionJson(expression)), ...nested]);
}
