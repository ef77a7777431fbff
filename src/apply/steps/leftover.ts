import { fail } from "../../base/diagnostic.js";
import type { ProviderClient } from "../../clients/client.js";
import { connectionTo, SWEEP_LIMIT_MS } from "../../inventory/leftovers/connection.js";
import { Finder } from "../../inventory/leftovers/finder.js";
import { objectionNow } from "../../inventory/leftovers/recheck.js";
import type { Change } from "../../plan/plan.js";

/** Throws unless the evidence against a leftover still holds. Any other change passes. */
export async function confirmLeftover(client: ProviderClient, { leftover, before }: Change): Promise<void> {
  if (!leftover) return;
  const finder = new Finder(await connectionTo(client), SWEEP_LIMIT_MS);
  const objection = await objectionNow(finder, leftover.grounds, before);
  if (objection === undefined) return;
  const detail = `It was a leftover when the plan was made, but ${client.context.secrets.text(objection)}.`;
  fail("leftover-changed", "A leftover was not deleted", detail);
}
