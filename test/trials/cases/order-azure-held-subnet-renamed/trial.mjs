// A subnet gets a new name and a new range while a load balancer sits in it. The two subnets can exist together, so the
// new one is made first, the load balancer moves, and the old one goes.
import { startAzure } from "../../lib/azure.mjs";
import { assertLeft, assertNothingRefused, build } from "../../lib/azure-checks.mjs";
import { APPLY } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  const ids = await build(t, azure);

  const result = await t.subject([...APPLY, '-var=subnet={name="new",range="10.0.2.0/24"}'], {
    own: ["-retry-for=3s"],
    timeout: 45,
  });

  assertNothingRefused(azure);
  succeeded(result);
  assertLeft(t, azure, Object.keys(ids));
}
