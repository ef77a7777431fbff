import { problem, raise, type Diagnostic } from "../../base/diagnostic.js";
import { memoised } from "../../base/maps.js";
import type { SourceRange } from "../../base/source.js";
import type { ModuleNode, Repetition } from "../../config/model.js";
import { MAX_INSTANCES } from "./expansion.js";

/** Each takes several times the memory of a resource's instance. */
const MAX_MODULE_INSTANCES = 200_000;

/** The resources and module calls that each instance of a module has once. */
const singleBlocksIn = memoised(
  ({ module }: ModuleNode): number =>
    [...module.resources.values(), ...module.calls.values()].filter(({ repetition }) => !repetition).length,
);

/** Zero where only evaluation can tell. */
function writtenCount(repetition: Repetition | undefined): number {
  if (!repetition) return 1;
  const { kind, expression } = repetition;
  const value = kind === "count" && expression.kind === "literal" ? expression.value : undefined;
  return value?.kind === "number" && typeof value.value === "number" ? value.value : 0;
}

/** The instances that a module and those below it are sure to have. */
const fewestIn: (node: ModuleNode) => number = memoised(({ module, children }: ModuleNode): number => {
  let count = 0;
  for (const { repetition } of module.resources.values()) count += writtenCount(repetition);
  for (const [name, child] of children)
    count += writtenCount(module.calls.get(name)?.repetition) * (1 + fewestIn(child));
  return count;
});

/** Counts the instances of a whole configuration, since counts that are each within the limit multiply. */
export class InstanceCount {
  #all = 0;
  #modules = 0;
  #refusal: Diagnostic | undefined;

  /** For the instances of a block that repeats. */
  add(count: number, range: SourceRange): void {
    this.#all += count;
    this.#judge(this.#all, range);
  }

  /** For what is inside the instances of a module call. */
  addModules(node: ModuleNode, count: number, range: SourceRange): void {
    const fewest = this.#all + count * fewestIn(node);
    this.#all += count * singleBlocksIn(node);
    this.#modules += count;
    this.#judge(fewest, range);
  }

  /** Past the limit, the blocks that were counted first must not go on to fill memory. */
  check(): void {
    if (this.#refusal) raise(this.#refusal);
  }

  #judge(all: number, range: SourceRange): void {
    if (all > MAX_INSTANCES || this.#modules > MAX_MODULE_INSTANCES) {
      const detail =
        `A configuration may have at most ${MAX_INSTANCES} instances of resources and modules in all, ` +
        `and ${MAX_MODULE_INSTANCES} of modules.`;
      this.#refusal ??= problem("limit-exceeded", "Too many instances", detail, range);
    }
    this.check();
  }
}
