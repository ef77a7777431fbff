// A reference to nothing is an error wherever it stands: in an untaken branch, in `try`, or in a block with no instances.
import { formatResourceName } from "../addresses/instance.js";
import { problem, type Diagnostic, type Diagnostics } from "../base/diagnostic.js";
import type { SourceRange } from "../base/source.js";
import { suggestion } from "../base/suggest.js";
import type { ModuleNode, Repetition } from "../config/model.js";
import { deprecation } from "../config/tree.js";
import type { Reference } from "../lang/references.js";
import type { ConfigGraph, ConfigNode } from "./graph.js";
import { usesOf, type Use } from "./uses.js";

export function undeclared({ module, path }: ModuleNode, reference: Reference): Diagnostic | undefined {
  const missing = (what: string, name: string, declared: ReadonlyMap<string, unknown>): Diagnostic | undefined => {
    if (declared.has(name)) return undefined;
    const where = path.length > 0 ? "This module" : "The root module";
    const detail = `${where} declares no ${what} "${name}".${suggestion(name, [...declared.keys()])}`;
    return problem("invalid-reference", `Reference to undeclared ${what}`, detail, reference.range);
  };
  if (reference.kind === "variable") return missing("input variable", reference.name, module.variables);
  if (reference.kind === "local") return missing("local value", reference.name, module.locals);
  if (reference.kind === "module") return missing("module", reference.name, module.calls);
  if (reference.kind !== "resource") return undefined;
  return missing("resource", formatResourceName(reference.resource), module.resources);
}

function misuse(from: ConfigNode, to: ConfigNode, { range }: Reference): Diagnostic | undefined {
  if (to.kind === "output" && to.output.deprecated !== undefined) {
    return deprecation(
      to.module,
      "Value derived from a deprecated source",
      `${to.address}: ${to.output.deprecated}`,
      range,
    );
  }
  if (to.kind !== "resource" || to.resource.check === undefined) return undefined;
  if (from.kind === "check" && from.check.name === to.resource.check) return undefined;
  const detail = `${to.name} can be used only inside the check block that declares it.`;
  return problem("invalid-reference", "Reference to scoped resource", detail, range);
}

const ONLY_IN = {
  count: 'count.index can be used only in a resource, data or module block that sets "count".',
  each: 'each.key and each.value can be used only in a block that sets "for_each".',
  self: '"self" can be used only in a postcondition or a provisioner.',
  caller: '"caller" can be used only in an action that a resource triggers.',
  path: '"path" has the attributes module, root and cwd.',
  terraform: "This object has the attributes workspace and applying.",
};

export function misplaced(kind: keyof typeof ONLY_IN, range: SourceRange): Diagnostic {
  return problem("invalid-reference", `Invalid "${kind}" reference`, ONLY_IN[kind], range);
}

/** What `count` and `each` stand for in a declaration's value: a child's variable is set in the module call. */
function repetitionAround(node: ConfigNode): Repetition | undefined {
  if (node.kind === "resource") return node.resource.repetition;
  return node.kind === "variable" ? node.module.call?.repetition : undefined;
}

/** For a reference in what makes a declaration's value. */
function unbound(from: ConfigNode, { kind, range }: Reference): Diagnostic | undefined {
  if (from.kind === "provider" || (kind !== "count" && kind !== "each" && kind !== "self" && kind !== "caller"))
    return undefined;
  return repetitionAround(from)?.kind === (kind === "each" ? "for_each" : kind) ? undefined : misplaced(kind, range);
}

/** In JSON, a dynamic block's iterator looks like any other name until the schema is known. */
function mayBeIterator({ kind, range }: Reference): boolean {
  return kind !== "variable" && kind !== "local" && range.file.name.endsWith(".json");
}

function checkReference(graph: ConfigGraph, from: ConfigNode, use: Use, reference: Reference): Diagnostic | undefined {
  const to = graph.target(use.scope, reference);
  if (to) return misuse(from, to, reference);
  if (mayBeIterator(reference)) return undefined;
  return undeclared(use.scope, reference) ?? (use.role === "value" ? unbound(from, reference) : undefined);
}

function deprecatedArgument(node: ConfigNode): Diagnostic | undefined {
  if (node.kind !== "variable" || node.variable.deprecated === undefined) return undefined;
  const { name, deprecated } = node.variable;
  const { call } = node.module;
  if (!call?.arguments.has(name)) return undefined;
  // At the call's header, since the argument's line may hold a secret.
  return deprecation(
    node.module,
    "Deprecated variable",
    `The module has deprecated "${name}": ${deprecated}`,
    call.range,
  );
}

export function checkDeclared(graph: ConfigGraph, diagnostics: Diagnostics): void {
  for (const node of graph.all()) {
    const argument = deprecatedArgument(node);
    if (argument) diagnostics.add(argument);
    for (const use of usesOf(node.module, node)) {
      for (const reference of use.references) {
        const error = checkReference(graph, node, use, reference);
        if (error) diagnostics.add(error);
      }
    }
  }
}
