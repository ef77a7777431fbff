// A reference to nothing is an error wherever it stands: in an untaken branch, in `try`, or in a block with no instances.
import { formatResourceName } from "../../addresses/instance.js";
import type { ModuleNode } from "../../config/model.js";
import { problem, warning, type Diagnostic, type Diagnostics } from "../../diagnostics/diagnostic.js";
import { suggestion } from "../../diagnostics/suggest.js";
import type { Reference } from "../../lang/references.js";
import type { ConfigGraph, ConfigNode } from "./graph.js";
import { usesOf } from "./uses.js";

export function undeclared({ module, path }: ModuleNode, reference: Reference): Diagnostic | undefined {
  const missing = (what: string, name: string, declared: ReadonlyMap<string, unknown>): Diagnostic | undefined => {
    if (declared.has(name)) return undefined;
    const where = path.length > 0 ? "This module" : "The root module";
    const detail = `${where} declares no ${what} "${name}".${suggestion(name, [...declared.keys()])}`;
    return problem(`Reference to undeclared ${what}`, detail, reference.range);
  };
  if (reference.kind === "variable") return missing("input variable", reference.name, module.variables);
  if (reference.kind === "local") return missing("local value", reference.name, module.locals);
  if (reference.kind === "module") return missing("module", reference.name, module.calls);
  if (reference.kind !== "resource") return undefined;
  return missing("resource", formatResourceName(reference.resource), module.resources);
}

function misuse(from: ConfigNode, to: ConfigNode, { range }: Reference): Diagnostic | undefined {
  if (to.kind === "output" && to.output.deprecated !== undefined) {
    return warning("Value derived from a deprecated source", `${to.address}: ${to.output.deprecated}`, range);
  }
  if (to.kind !== "resource" || to.resource.check === undefined) return undefined;
  if (from.kind === "check" && from.check.name === to.resource.check) return undefined;
  const detail = `${to.name} can be used only inside the check block that declares it.`;
  return problem("Reference to scoped resource", detail, range);
}

export function checkDeclared(graph: ConfigGraph, diagnostics: Diagnostics): void {
  for (const node of graph.all()) {
    for (const { scope, references } of usesOf(node.module, node)) {
      for (const reference of references) {
        const to = graph.target(scope, reference);
        // In JSON, a dynamic block's iterator looks like a resource until the schema is known.
        if (!to && reference.kind === "resource" && reference.range.file.name.endsWith(".json")) continue;
        const fault = to ? misuse(node, to, reference) : undeclared(scope, reference);
        if (fault) diagnostics.add(fault);
      }
    }
  }
}
