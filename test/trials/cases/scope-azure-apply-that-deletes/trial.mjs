// An ordinary apply swaps one address for another, and a missing variable signs it in to another subscription.
// Provider 4.x would delete in the recorded subscription and create in the wrong one. Nothing changes, and both
// subscriptions and the variable are named. With the variable, the apply goes through.
import assert from "node:assert/strict";
import { SECOND, THIRD, startAzure } from "../../lib/azure.mjs";
import { assertLeft, assertNamed, assertStops, build } from "../../lib/azure-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  const right = `-var=target_subscription=${SECOND}`;
  await build(t, azure, [right]);
  const apply = ["apply", "-auto-approve", '-var=sites=["north","west"]'];

  assertNamed(await assertStops(t, azure, apply), [SECOND, THIRD, "target_subscription"]);

  succeeded(await t.subject([...apply, right]));
  assertLeft(t, azure, [
    "azurerm_resource_group.main",
    'azurerm_public_ip.site["north"]',
    'azurerm_public_ip.site["west"]',
  ]);
  assert.deepEqual(azure.alive(), azure.alive(SECOND), "something was made in another subscription");
}
