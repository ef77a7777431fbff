import { problem, raise, type Diagnostic } from "../base/diagnostic.js";
import { memoised } from "../base/maps.js";
import type { SourceRange } from "../base/source.js";
import type { ModuleNode } from "../config/model.js";
import { MAX_INSTANCES } from "./expansion.js";

/** The resources and module calls that each instance of a module has once. */
export const singleBlocksIn = memoised(
  ({ module }: ModuleNode): number =>
    [...module.resources.values(), ...module.calls.values()].filter(({ repetition }) => !repetition).length,
);

/** Counts the instances of a whole configuration, since counts that are each within the limit multiply. */
export class InstanceCount {
  #count = 0;
  #refusal: Diagnostic | undefined;

  add(count: number, range: SourceRange): void {
    if ((this.#count += count) > MAX_INSTANCES) {
      const detail = `A configuration may have at most ${MAX_INSTANCES} instances of resources and modules in all.`;
      this.#refusal ??= problem("limit-exceeded", "Too many instances", detail, range);
    }
    this.check();
  }

  /** Past the limit, the blocks that were counted first must not go on to fill memory. */
  check(): void {
    if (this.#refusal) raise(this.#refusal);
  }
}
