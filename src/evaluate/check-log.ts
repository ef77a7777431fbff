import { getOrCreate } from "../base/maps.js";
import type { ModuleNode } from "../config/model.js";
import { allModules } from "../config/tree.js";
import type { ConfigGraph, ConfigNode } from "../references/graph.js";
import type { CheckResult, CheckStatus } from "../state/state.js";

type Entry = { address: string; status: CheckStatus; failures: string[] };

const WORST_FIRST: readonly CheckStatus[] = ["error", "fail", "unknown", "pass"];

function worst(statuses: readonly CheckStatus[]): CheckStatus {
  return WORST_FIRST.find((status) => statuses.includes(status)) ?? "pass";
}

function checkedKind(node: ConfigNode): CheckResult["kind"] | undefined {
  if (node.kind === "check") return "check";
  if (node.kind === "variable" && node.variable.validations.length > 0) return "var";
  if (node.kind === "output" && node.output.preconditions.length > 0) return "output";
  if (node.kind !== "resource") return undefined;
  return node.resource.preconditions.length + node.resource.postconditions.length > 0 ? "resource" : undefined;
}

/** The results of validations, conditions and checks, as plans and state record them. */
export class CheckLog {
  readonly #entries = new Map<ConfigNode, Map<string, Entry>>();

  constructor(private readonly graph: ConfigGraph) {}

  /** A declaration that was reached passes if it turns out to have no instances. */
  reached(node: ConfigNode): Map<string, Entry> {
    return getOrCreate(this.#entries, node, () => new Map<string, Entry>());
  }

  reachedAllIn(module: ModuleNode): void {
    for (const one of allModules(module))
      for (const node of this.graph.nodesIn(one).values()) if (checkedKind(node)) this.reached(node);
  }

  record(node: ConfigNode, address: string, status: CheckStatus, failure?: string): void {
    const entry = getOrCreate(this.reached(node), address, (): Entry => ({ address, status, failures: [] }));
    entry.status = worst([entry.status, status]);
    if (failure !== undefined) entry.failures.push(failure);
  }

  results(): CheckResult[] {
    return this.graph.all().flatMap((node) => {
      const kind = checkedKind(node);
      if (!kind) return [];
      const entries = this.#entries.get(node);
      const objects = [...(entries?.values() ?? [])].sort((a, b) => (a.address < b.address ? -1 : 1));
      const status = entries ? worst(objects.map((object) => object.status)) : "unknown";
      return { kind, configAddress: node.address, status, objects };
    });
  }
}
