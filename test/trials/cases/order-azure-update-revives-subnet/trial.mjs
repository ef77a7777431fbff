// One change removes a subnet and retags its network. The network's update sends every subnet that it last saw, so if it
// came after the delete it would bring the subnet back, outside state. The apply ends with that subnet gone.
import { startAzure } from "../../lib/azure.mjs";
import { assertLeft, build } from "../../lib/azure-checks.mjs";
import { APPLY } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  const ids = await build(t, azure);

  succeeded(await t.subject([...APPLY, '-var=subnets={app="10.0.1.0/24"}'], { own: ["-retry-for=3s"] }));

  assertLeft(
    t,
    azure,
    Object.keys(ids).filter((address) => !address.includes("spare")),
  );
}
