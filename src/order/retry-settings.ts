import { formatConfigResource } from "../addresses/instance.js";
import { hintedMs, livesOnlyInState } from "../clouds/rules/knowledge.js";
import type { Change } from "../plan/plan.js";

/** Its delete drops a record and does nothing else, so nothing gains by waiting for it. */
function isInert({ provider: { source }, address, before, provisioned }: Change): boolean {
  return livesOnlyInState(source) && !provisioned?.destroy && !hintedMs(source, address.type, "delete", before);
}

/**
 * Should the delete of an unreachable cluster fail, the next run needs its provider's settings again. These are the
 * sources of those settings, such as a generated token, that can outlast the cluster even though they depend on it.
 */
export function settingsKeptForRetry(changes: readonly Change[]): ReadonlySet<Change> {
  const givenUp = changes.filter(({ goesWith }) => goesWith);
  if (givenUp.length === 0) return new Set();
  const holders = new Set(givenUp.flatMap(({ goesWith }) => goesWith ?? []));
  const needs = [...new Set(givenUp.map(({ providerNeeds }) => providerNeeds))].flat();
  const sources = new Set(needs.map(({ resource }) => resource));
  return new Set(
    changes.filter(
      (change) => sources.has(formatConfigResource(change.address)) && !holders.has(change.key) && isInert(change),
    ),
  );
}
