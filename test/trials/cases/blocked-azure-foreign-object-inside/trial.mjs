// Azure would let a group take along an address, and a network a subnet, that are not in state. Neither delete is sent,
// and both objects are named. A network goes with the subnets that its own block declares.
// The subnet stops the run before its first delete, and the address holds back only its group.
import assert from "node:assert/strict";
import { startAzure } from "../../lib/azure.mjs";
import { assertLeft, assertNamed, build } from "../../lib/azure-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  const ids = await build(t, azure);
  const foreign = [
    `${ids["azurerm_resource_group.main"]}/providers/Microsoft.Network/publicIPAddresses/made-by-hand`,
    `${ids["azurerm_virtual_network.shared"]}/subnets/made-by-hand`,
  ];
  await azure.call("PUT", foreign[0], { location: "westeurope" });
  await azure.call("PUT", foreign[1], {
    properties: { addressPrefix: "10.0.9.0/24", routeTable: { id: ids["azurerm_route_table.out"] } },
  });

  const destroy = () => t.subject(["destroy", "-auto-approve"], { own: ["-retry-for=2s"] });
  const guarded = await destroy();
  assert.equal(t.objects().length, 5, "something was deleted");
  assert.equal(guarded.code, 1, `exit ${guarded.code}`);
  assertNamed(guarded.output, foreign);

  await azure.call("DELETE", foreign[1]);
  const held = await destroy();
  assertLeft(t, azure, ["azurerm_resource_group.main"], [foreign[0]]);
  assert.equal(held.code, 1, `exit ${held.code}`);
  assertNamed(held.output, [foreign[0]]);

  await azure.call("DELETE", foreign[0]);
  succeeded(await t.subject(["destroy", "-auto-approve"]));
  assertLeft(t, azure, []);
}
