// One of a load balancer's addresses is removed and the other is renamed, which replaces it. The new address is made
// first, the balancer moves to it, and the old two go last, so Azure refuses nothing.
import assert from "node:assert/strict";
import { startAzure } from "../../lib/azure.mjs";
import { assertLeft, assertNothingRefused, build, changes } from "../../lib/azure-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  await build(t, azure);
  azure.takes("PUT", "loadbalancers", 1);

  const result = await t.subject(["apply", "-auto-approve", '-var=sites={north="front-ip"}'], {
    own: ["-retry-for=5s"],
  });

  assertNothingRefused(azure);
  succeeded(result);
  assertLeft(t, azure, ["azurerm_resource_group.main", "azurerm_lb.main", 'azurerm_public_ip.site["north"]']);
  assert.ok(
    changes(azure).every(({ method, kind }) => method !== "DELETE" || kind === "publicipaddresses"),
    "the balancer was replaced",
  );
}
