import { formatResourceName } from "../../addresses/instance.js";
import { Diagnostics } from "../../base/diagnostic.js";
import { groupBy } from "../../base/maps.js";
import { textOf } from "../../base/source.js";
import type { Expression } from "../../hcl/ast.js";
import type { Body } from "../../hcl/body.js";
import { visitExpression } from "../../hcl/visit.js";
import { blockFormOf } from "../../lang/attribute-blocks.js";
import { evaluateConstant } from "../../lang/evaluate.js";
import { referencesIn, referencesInBody, type Reference } from "../../lang/references.js";
import { ConversionError, convert } from "../../values/convert.js";
import { isWhollyKnown } from "../../values/inspect.js";
import type { WritableJson } from "../../values/json-text.js";
import { formatPath } from "../../values/path.js";
import type { BlockSchema } from "../../values/schema.js";
import { sortedByKey } from "../../values/text.js";
import type { Type } from "../../values/types.js";
import { nullValue, objectValue, tupleValue, unknownValue, type Value } from "../../values/value.js";
import { knownJson, mapJson, type JsonFields } from "./values.js";

function subjectOf(reference: Reference): string {
  if (reference.kind === "self" || reference.kind === "caller") return reference.kind;
  if (reference.kind === "resource") return formatResourceName(reference.resource);
  if (reference.kind === "terraform" && textOf(reference.range).startsWith("tofu")) return `tofu.${reference.name}`;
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

/** A JSON string that is a template has both: its text as the constant, and its references. */
function summaryJson(references: readonly string[], constant: (diagnostics: Diagnostics) => Value): JsonFields {
  const diagnostics = new Diagnostics();
  const value = constant(diagnostics);
  const isConstant = !diagnostics.hasErrors && isWhollyKnown(value);
  return { ...(isConstant && { constant_value: knownJson(value) }), ...(references.length > 0 && { references }) };
}

function providerFunctionsIn(expression: Expression): string[] {
  const names: string[] = [];
  visitExpression(
    expression,
    (part) => part.kind === "call" && part.name.startsWith("provider::") && names.push(part.name),
  );
  return names;
}

export function expressionJson(expression: Expression): JsonFields {
  const references = [...referencesIn(expression).flatMap(withParents), ...providerFunctionsIn(expression)];
  return summaryJson(references, (diagnostics) => evaluateConstant(expression, diagnostics));
}

/** The bodies of the blocks in which an attribute is written, as a security group's `ingress` may be. */
function blocksNamed(body: Body, name: string): Body[] {
  return body.survey().blocks.flatMap((block) => (block.type === name ? block.body : []));
}

function constantOfBlocks(bodies: readonly Body[], type: Type, diagnostics: Diagnostics): Value {
  const parts = [...(blockFormOf(type)?.block.attributes ?? [])];
  const partOf = (body: Body, name: string, partType: Type): Value => {
    const attribute = body.survey().attributes.get(name);
    if (attribute) return evaluateConstant(attribute.expression, diagnostics);
    const nested = blocksNamed(body, name);
    return nested.length > 0 ? constantOfBlocks(nested, partType, diagnostics) : nullValue(partType);
  };
  const items = bodies.map((body) => objectValue(parts.map(([name, part]) => [name, partOf(body, name, part.type)])));
  const value = convert(tupleValue(items), type);
  return value instanceof ConversionError ? unknownValue() : value;
}

/** Such blocks are listed as the one expression that they stand for. */
function attributeBlocksJson(body: Body, schema: BlockSchema): [string, JsonFields][] {
  return [...schema.attributes].flatMap(([name, { type }]): [string, JsonFields][] => {
    const bodies = blocksNamed(body, name);
    if (bodies.length === 0) return [];
    const references = bodies.flatMap((one) => referencesInBody(one)).flatMap(withParents);
    return [[name, summaryJson(references, (diagnostics) => constantOfBlocks(bodies, type, diagnostics))]];
  });
}

/** The arguments and static blocks as written. Without a schema there are only the arguments. */
export function expressionsJson(body: Body, schema: BlockSchema | undefined): Map<string, WritableJson> {
  if (!schema) return mapJson(sortedByKey(body.survey().attributes), ({ expression }) => expressionJson(expression));
  const labels = [...schema.blocks].map(([name, { nesting }]) => [name, nesting === "map" ? ["key"] : []] as const);
  // Dynamic blocks are not listed, but in an override file they take the place of those that would be.
  const wanted = {
    attributes: [...schema.attributes.keys()],
    blocks: { ...Object.fromEntries(labels), dynamic: ["type"] },
  };
  const { attributes, blocks } = body.partialContent(wanted, new Diagnostics());
  const nested = mapJson(
    groupBy(
      blocks.filter(({ type }) => type !== "dynamic"),
      ({ type }) => type,
    ),
    (group, type) => {
      const { nesting, block } = schema.blocks.get(type) ?? {};
      const bodies = group.map((one) => [one.labels[0] ?? "", expressionsJson(one.body, block)] as const);
      if (nesting === "map") return new Map(bodies);
      return nesting === "list" || nesting === "set" ? bodies.map(([, json]) => json) : bodies[0]?.[1];
    },
  );
  const written = mapJson(attributes, ({ expression }) => expressionJson(expression));
  return sortedByKey([...written, ...attributeBlocksJson(body, schema), ...nested]);
}
