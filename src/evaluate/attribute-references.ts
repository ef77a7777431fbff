// A reference to an attribute that the schema lacks is an error wherever it stands, even in `try` or an untaken branch.
import { problem, type Diagnostic } from "../base/diagnostic.js";
import { throwErrors } from "../base/errors.js";
import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { ModuleNode, Resource } from "../config/model.js";
import { resolveProvider, sourceOf } from "../config/provider-resolution.js";
import { deprecation } from "../config/tree.js";
import type { Reference } from "../lang/references.js";
import type { ConfigNode } from "../references/graph.js";
import { usesOf } from "../references/uses.js";
import { nameOfStep } from "../values/path.js";
import type { BlockSchema } from "../values/schema.js";
import { describeType } from "../values/type-operations.js";
import type { Type } from "../values/types.js";
import type { Path } from "../values/value.js";
import type { EvalContext } from "./resource-values.js";

/** The error, if no value of the type has anything at the path. */
function misfit(whole: Type, path: Path, range: SourceRange): Diagnostic | undefined {
  const invalid = (summary: string, detail: string): Diagnostic => problem("invalid-reference", summary, detail, range);
  let type = whole;
  for (const step of path) {
    const name = nameOfStep(step);
    if (type.kind === "dynamic" || type.kind === "tuple") return undefined;
    if (type.kind === "map" || (type.kind === "list" && typeof step !== "string")) type = type.element;
    else if (type.kind === "object" && name !== undefined) {
      const inner = type.attributes.get(name);
      const detail = `This object has no attribute "${name}".`;
      if (!inner) return invalid("Unsupported attribute", detail + suggestion(name, type.attributes.keys()));
      type = inner;
    } else if (typeof step === "string") {
      return invalid("Unsupported attribute", `A value of type ${describeType(type)} has no attributes.`);
    } else return invalid("Invalid index", `A value of type ${describeType(type)} cannot take this index.`);
  }
  return undefined;
}

function checkReference(
  context: EvalContext,
  module: ModuleNode,
  { repetition, type, name }: Resource,
  block: BlockSchema,
  { rest, range }: Reference,
): Diagnostic | undefined {
  const hasKey = typeof rest[0] === "object";
  const needsKey = repetition !== undefined && repetition.kind !== "enabled";
  if (hasKey && !needsKey) {
    const detail = `${type}.${name} sets neither "count" nor "for_each", so it takes no key.`;
    return problem("invalid-reference", "Unexpected resource instance key", detail, range);
  }
  if (needsKey && !hasKey) {
    const detail = `${type}.${name} sets "${repetition.kind}", so a key must come before the attribute.`;
    return problem("invalid-reference", "Missing resource instance key", detail, range);
  }
  const path = hasKey ? rest.slice(1) : rest;
  const [attribute] = path;
  if (typeof attribute === "string" && block.attributes.get(attribute)?.deprecated) {
    context.diagnostics.warnOnce(
      deprecation(module, "Deprecated attribute", `The provider has deprecated "${attribute}" of ${type}.`, range),
    );
  }
  return misfit(block.type, path, range);
}

/** A provider or a type that is missing is left for the resource's own evaluation to report. */
export async function checkAttributeReferences(context: EvalContext): Promise<void> {
  const { graph } = context;
  const { catalog } = context.schemas;
  const nodes = graph.all();
  const blocks = new Map<ConfigNode, BlockSchema>();
  const errors: (Diagnostic | undefined)[] = [];
  for (const node of nodes) {
    if (node.kind !== "resource") continue;
    const { provider } = node.resource;
    const source = resolveProvider(node.module, provider)?.source ?? sourceOf(node.module.module, provider.name);
    if (!catalog.isInstalled(source)) continue;
    const { mode, type, ignoreChanges, range } = node.resource;
    const block = (await context.schemas.provider(catalog.canonical(source))).resource(mode, type)?.block;
    if (!block) continue;
    blocks.set(node, block);
    if (ignoreChanges !== "all") errors.push(...ignoreChanges.map((path) => misfit(block.type, path, range)));
  }
  for (const node of nodes) {
    for (const { role, scope, references } of usesOf(node.module, node)) {
      for (const reference of role === "trigger" ? [] : references) {
        const to = reference.kind === "resource" && reference.rest.length > 0 && graph.target(scope, reference);
        const block = to && blocks.get(to);
        if (block && to.kind === "resource")
          errors.push(checkReference(context, to.module, to.resource, block, reference));
      }
    }
  }
  throwErrors(errors.filter((error) => error !== undefined));
}
