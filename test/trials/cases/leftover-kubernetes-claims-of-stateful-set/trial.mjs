// A stateful set's volume claims outlive it. Destroy exits 0 and names them. They hold data, so `destroy -sweep` also only names
// them, and they go only when their label is typed. The claim of a set with a longer name stays throughout.
import { startKubernetes } from "../../lib/kubernetes.mjs";
import { DESTROY, addresses, build, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { startControllers } from "../../lib/kubernetes-controllers.mjs";
import { assertLeaks, assertMentions, assertOnly, destroyAndSweep, exited } from "../../lib/leftovers.mjs";

const OURS = ["data-db-0", "data-db-1"];
const OTHER = "data-db-archive-0";
const [accessModes, size] = [["ReadWriteOnce"], { storage: "1Gi" }];

export default async function (t) {
  const cluster = await (await startKubernetes(t)).createCluster();
  const api = await startControllers(t, cluster);
  t.write("kubeconfig", cluster.kubeconfig());
  for (const name of ["disk-a", "disk-b", "disk-c"]) {
    await api.create("persistentvolumes", {
      metadata: { name },
      spec: { accessModes, capacity: size, csi: { driver: "disks.invalid", volumeHandle: name } },
    });
  }
  const metadata = { name: OTHER, namespace: "default", labels: { app: "db-archive" } };
  await api.create("persistentvolumeclaims", { metadata, spec: { accessModes, resources: { requests: size } } });
  await build(t);
  const claims = () => api.list("persistentvolumeclaims");
  const alive = async () => (await claims()).map(({ metadata }) => metadata.name);
  await api.until(
    async () => (await claims()).filter(({ status }) => status.phase === "Bound").length === 3,
    "the claims are bound",
  );

  const destroyed = succeeded(await t.subject(DESTROY));
  same([await api.names("statefulsets"), addresses(t)], [[], []], "stateful sets alive and in state");
  assertOnly(await alive(), [...OURS, OTHER], "after destroy");
  assertMentions(destroyed.output, OURS, "destroy");
  await assertLeaks(t, OURS);

  const swept = exited(await destroyAndSweep(t), [0, 1], "destroy -sweep");
  assertOnly(await alive(), [...OURS, OTHER], "after a sweep with no label");
  assertMentions(swept.output, OURS, "destroy -sweep");

  succeeded(await destroyAndSweep(t, "-tag=app=db"));
  assertOnly(await alive(), [OTHER], "after a sweep with the label");
}
