// Signs in before the first change, so that a wrong scope stops a saved plan as early as it stops a fresh one.
import { formatConfigResource } from "../addresses/instance.js";
import { formatProvider, type ProviderAddress } from "../addresses/provider.js";
import { settleAll } from "../base/errors.js";
import { distinctBy } from "../base/maps.js";
import type { Step } from "../order/graph.js";
import type { ApplyState } from "./apply-state.js";
import { providerOfStep } from "./step-runner.js";

export async function preflight(applying: ApplyState, steps: readonly Step[]): Promise<void> {
  const [deleting, writing] = [new Set<ProviderAddress>(), new Set<ProviderAddress>()];
  const changing = new Set<string>();
  for (const step of steps) {
    if (step.kind === "delete") deleting.add(providerOfStep(step));
    if (step.kind === "delete" || step.kind === "forget") continue;
    writing.add(providerOfStep(step));
    changing.add(formatConfigResource(step.change.address));
  }
  const distinct = (all: Set<ProviderAddress>): ProviderAddress[] => distinctBy([...all], formatProvider);
  // Settings that wait for a step can be checked only when that step is done.
  const isSettled = (provider: ProviderAddress): boolean =>
    applying.context.graph.needs.ofProvider(provider).every(({ resource }) => !changing.has(resource));
  const clients = [
    ...distinct(deleting).map((provider) => applying.clients.before(provider)),
    ...distinct(writing)
      .filter(isSettled)
      .map((provider) => applying.after(provider)),
  ];
  await settleAll(clients.map(async (client) => (await client).refuseUnprovedAbsence()));
}
