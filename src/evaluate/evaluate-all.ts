import { settleAll } from "../base/errors.js";
import type { ConfigNode } from "../references/graph.js";
import { runCheck } from "./conditions.js";
import { valueOf, type ModuleInstance } from "./module-instance.js";
import { validateVariable } from "./named-values.js";

/** Asks for every wanted declaration in a module and below it, and throws the errors of all. */
export async function evaluateAll(module: ModuleInstance, wanted: (node: ConfigNode) => boolean): Promise<void> {
  const { checks, context } = module.resources;
  const { graph } = context;

  const visit = async (node: ConfigNode): Promise<void> => {
    if (node.kind === "provider" || node.kind === "module") return;
    if (node.kind === "check") return runCheck(module, node.check);
    if (node.kind === "resource" && node.resource.check !== undefined) return;
    if (node.kind === "call") {
      const children = [...(await module.children(node.call)).values()];
      const called = module.node.children.get(node.call.name);
      if (called && children.length === 0) checks?.reachedAllIn(called);
      await settleAll(children.map((child) => evaluateAll(child, wanted)));
      return;
    }
    const value = valueOf(await module.cell(node));
    if (graph.cycles.validatedLast.has(node)) await validateVariable(module, node, value);
  };

  await settleAll([...graph.nodesIn(module.node).values()].filter(wanted).map(visit));
}
