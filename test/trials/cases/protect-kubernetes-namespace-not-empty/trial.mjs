// Someone else keeps a secret and a volume claim in the stack's namespace. Its delete would take them along, so destroy does not
// send it: it exits 1 and names them, and the namespace stays in state.
import assert from "node:assert/strict";
import { startKubernetes } from "../../lib/kubernetes.mjs";
import { DESTROY, addresses, build, refused, same } from "../../lib/local.mjs";
import { startNamespaces } from "../../lib/kubernetes-namespaces.mjs";

export default async function (t) {
  const cluster = await (await startKubernetes(t)).createCluster();
  const namespaces = await startNamespaces(t, cluster);
  t.write("kubeconfig", cluster.kubeconfig());
  await build(t);
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await namespaces.create("shop", "persistentvolumeclaims", { metadata: { name: "ledger-data" }, spec });
  await namespaces.create("shop", "secrets", { metadata: { name: "ledger-login" } });

  const result = await t.subject(DESTROY, { own: ["-retry-for=3s"], timeout: 45 });

  const left = [
    ...(await namespaces.names("shop", "persistentvolumeclaims")),
    ...(await namespaces.names("shop", "secrets")),
  ];
  same(left, ["ledger-data", "ledger-login"], "of the other objects, alive");
  same(await namespaces.phase("shop"), "Active", "the namespace");
  assert.ok(addresses(t).includes("kubernetes_namespace_v1.shop"), "the namespace left state");
  for (const name of left) assert.ok(refused(result, "destroy").output.includes(name), `${name} is not named`);
}
