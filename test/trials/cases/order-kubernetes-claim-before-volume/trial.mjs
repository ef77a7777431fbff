// A volume is reserved for a claim, and so depends on it. A bound volume cannot go until its claim has, and the same
// destroy deletes both. So the recorded order gives way, and the destroy finishes.
import { DESTROY, addresses, build, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { until, useOneCluster } from "../../lib/kubernetes-api.mjs";

const VOLUMES = "/api/v1/persistentvolumes";
const CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";

export default async function (t) {
  const api = await useOneCluster(t);
  await api.controllers("persistentvolume-binder", "pv-protection", "pvc-protection");
  await build(t);
  await until(
    async () => (await api.call("GET", `${VOLUMES}/data`)).status.phase === "Bound",
    "the volume to be bound",
  );

  const result = await t.subject(DESTROY, { own: ["-retry-for=5s"], timeout: 20 });

  same(
    [await api.names(VOLUMES), await api.names(CLAIMS)],
    [[], []],
    `${result.timedOut ? "still waiting" : "ended"}, with volumes and claims`,
  );
  same(addresses(t), [], "state");
  succeeded(result);
}
