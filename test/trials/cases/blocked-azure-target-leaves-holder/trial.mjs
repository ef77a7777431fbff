// A balancer holds an address by a pasted id, so -target on the address leaves the balancer out. The balancer is
// named as the holder, and is not touched. The same goes for a replacement under the same name, which must delete first.
import assert from "node:assert/strict";
import { startAzure } from "../../lib/azure.mjs";
import { assertLeft, build } from "../../lib/azure-checks.mjs";
import { assertErrorNames } from "../../lib/output.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  t.env.TF_VAR_address_id = (await build(t, azure, ["-target=azurerm_public_ip.app"]))["azurerm_public_ip.app"];
  const ids = await build(t, azure);

  for (const args of [
    ["destroy", "-auto-approve", "-target=azurerm_public_ip.app"],
    ["apply", "-auto-approve", "-replace=azurerm_public_ip.app"],
  ]) {
    const result = await t.subject(args, { own: ["-retry-for=2s"] });
    assert.equal(result.code, 1, `exit ${result.code}`);
    assertErrorNames(result, "azurerm_lb.main");
    assertLeft(t, azure, Object.keys(ids));
  }
}
