// A network is replaced under the same name. Its subnet refers to it by name, so the provider sees no change there, yet
// the subnet cannot outlive it. One apply replaces both, and ends with all that state holds alive.
import { startAzure } from "../../lib/azure.mjs";
import { assertLeft, build } from "../../lib/azure-checks.mjs";
import { APPLY, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  const ids = await build(t, azure);

  succeeded(await t.subject([...APPLY, "-var=location=northeurope"], { own: ["-retry-for=3s"] }));

  assertLeft(t, azure, Object.keys(ids));
  same(
    (await azure.call("GET", ids["azurerm_virtual_network.main"])).location,
    "northeurope",
    "the network's location",
  );
}
