// Azure would let a group take along an address, and a network a subnet, that are not in state. Neither delete is sent,
// and both objects are named. A network goes with the subnets that its own block declares.
// The foreign subnet also holds a route table, whose refusal names nobody, so that is looked up.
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

  const { code, output } = await t.subject(["destroy", "-auto-approve"], { own: ["-retry-for=2s"] });

  assertLeft(
    t,
    azure,
    [
      "azurerm_resource_group.main",
      "azurerm_resource_group.network",
      "azurerm_route_table.out",
      "azurerm_virtual_network.shared",
    ],
    foreign,
  );
  assert.equal(code, 1, `exit ${code}`);
  assertNamed(output, [...foreign, `Blocked by ${foreign[1]} (subnet)`]);

  for (const id of foreign) await azure.call("DELETE", id);
  succeeded(await t.subject(["destroy", "-auto-approve"]));
  assertLeft(t, azure, []);
}
