// Control: the sign-in is right, and someone really deleted one object in the first subscription and all that the
// stack had in the second. They are named and dropped, and the destroy finishes.
import { SECOND, startAzure } from "../../lib/azure.mjs";
import { assertLeft, build } from "../../lib/azure-checks.mjs";
import { assertListedAsGone } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  t.env.TF_VAR_lab_subscription = SECOND;
  const ids = await build(t, azure);
  await azure.call("DELETE", ids["azurerm_public_ip.spare"]);
  await azure.call("DELETE", ids["azurerm_resource_group.lab"]);

  const result = succeeded(await t.subject(["destroy", "-auto-approve"]));

  await assertListedAsGone(
    t,
    result,
    "azurerm_public_ip.spare",
    "azurerm_resource_group.lab",
    "azurerm_network_security_group.lab",
  );
  assertLeft(t, azure, []);
}
