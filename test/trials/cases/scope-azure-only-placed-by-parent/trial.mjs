// The provider's only object was placed in another subscription by its parent's id, so nothing proves the sign-in.
// "Not found" is then not believed: the destroy stops, and gives the flag with which the user vouches for it.
import assert from "node:assert/strict";
import { SECOND, startAzure } from "../../lib/azure.mjs";
import { assertNamed, assertStops, build, changes } from "../../lib/azure-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  const hub = `/subscriptions/${SECOND}/resourceGroups/hub`;
  const balancer = `${hub}/providers/Microsoft.Network/loadBalancers/shared`;
  await azure.call("PUT", hub, { location: "westeurope" });
  await azure.call("PUT", balancer, { location: "westeurope", sku: { name: "Standard" } });
  t.env.TF_VAR_shared_balancer_id = balancer;
  await build(t, azure);
  await azure.call("DELETE", balancer);

  const output = await assertStops(t, azure, ["destroy", "-auto-approve"]);

  assertNamed(output, ["azurerm_lb_backend_address_pool.web", "-accept-scope=azurerm"]);
  succeeded(await t.subject(["destroy", "-auto-approve", "-accept-scope=azurerm"]));
  assert.deepEqual([t.objects(), changes(azure)], [[], []], "the record stayed, or Azure was changed");
}
