import type { ProviderClients } from "../../prior/clients.js";
import {
  describeSkipped,
  destroyProvisioning,
  provisionerInputs,
  VALUES_MISSING,
} from "../../prior/destroy-provisioners.js";
import { isDeleting, type Change } from "../plan.js";

/** A create that failed half-way may have left a record without the values that its clean-up needs. */
export async function warnOfSkippedProvisioners(clients: ProviderClients, changes: readonly Change[]): Promise<void> {
  for (const { key, address, before, provisioned, prior, goesWith } of changes.filter(isDeleting)) {
    if (!provisioned?.destroy || goesWith || !(prior.tainted || prior.deposed)) continue;
    if (await provisionerInputs(destroyProvisioning(clients, address, before))) continue;
    clients.context.diagnostics.add(describeSkipped("Provisioners will not run", key, VALUES_MISSING));
  }
}
