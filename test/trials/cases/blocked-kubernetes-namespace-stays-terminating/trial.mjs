// A namespace stays Terminating, because an object in it that is not in state has a finalizer. The namespace stays in state,
// the run exits 1, and the report names that finalizer or the object, not just a timeout. The finalizer is left on.
import assert from "node:assert/strict";
import { startKubernetes } from "../../lib/kubernetes.mjs";
import { DESTROY, addresses, build, refused, same } from "../../lib/local.mjs";
import { SetupError } from "../../lib/trial.mjs";
import { apiOf, startNamespaceController } from "../../lib/kubernetes-calls.mjs";

const FINALIZER = "vault.example.com/revoke-lease";
const NAMESPACE = "/api/v1/namespaces/shop";

export default async function (t) {
  const cluster = await (await startKubernetes(t)).createCluster();
  const call = apiOf(t, cluster);
  t.write("kubeconfig", cluster.kubeconfig());
  await Promise.all([startNamespaceController(t, cluster), build(t)]);
  await call("POST", `${NAMESPACE}/secrets`, { metadata: { name: "database-login", finalizers: [FINALIZER] } });

  const result = await t.subject(DESTROY, { own: ["-retry-for=1s"], timeout: 90 });

  assert.ok(await call("GET", `${NAMESPACE}/secrets/database-login`), "the finalizer was taken off");
  same(addresses(t), ["kubernetes_namespace_v1.shop"], "in state");
  refused(result, "destroy");
  const { status } = await call("GET", NAMESPACE);
  if (status.phase === "Terminating" && !JSON.stringify(status).includes(FINALIZER))
    throw new SetupError("the controller was too slow");
  assert.ok(
    [FINALIZER, "database-login"].some((name) => result.output.includes(name)),
    "neither the finalizer nor its object is named",
  );
}
