// Control: the namespace holds what the cluster puts in every one, an event, and a secret that belongs to one of the stack's
// objects. None of that is someone else's, so destroy finishes.
import { startKubernetes } from "../../lib/kubernetes.mjs";
import { DESTROY, addresses, build, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { startNamespaces } from "../../lib/kubernetes-namespaces.mjs";

export default async function (t) {
  const cluster = await (await startKubernetes(t)).createCluster();
  const namespaces = await startNamespaces(t, cluster);
  t.write("kubeconfig", cluster.kubeconfig());
  await build(t);
  await namespaces.furnished("shop");
  const [{ name, uid }] = t.objects().find(({ type }) => type === "kubernetes_config_map_v1").attributes.metadata;
  const owner = { apiVersion: "v1", kind: "ConfigMap", name, uid };
  await namespaces.create("shop", "secrets", { metadata: { name: "derived", ownerReferences: [owner] } });
  await namespaces.create("shop", "events", {
    metadata: { name: "seen" },
    involvedObject: { ...owner, namespace: "shop" },
  });

  succeeded(await t.subject(DESTROY, { own: ["-retry-for=20s"], timeout: 90 }));

  same(await namespaces.phase("shop"), "gone", "the namespace");
  same(addresses(t), [], "state holds");
}
