// A public address is switched off together with its use on an interface. The update goes first, so Azure refuses
// nothing, and the interface is kept.
import assert from "node:assert/strict";
import { startAzure } from "../../lib/azure.mjs";
import { assertLeft, assertNothingRefused, build, changes } from "../../lib/azure-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  const { "azurerm_public_ip.app[0]": address, ...kept } = await build(t, azure);
  azure.takes("PUT", "networkinterfaces", 2);

  const result = await t.subject(["apply", "-auto-approve", "-var=public=false"], { own: ["-retry-for=10s"] });

  assertNothingRefused(azure);
  succeeded(result);
  assertLeft(t, azure, Object.keys(kept));
  assert.ok(
    changes(azure).every(({ method, id }) => method !== "DELETE" || id === address),
    "something was replaced",
  );
}
