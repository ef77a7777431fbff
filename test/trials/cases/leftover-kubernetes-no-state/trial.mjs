// With no state, `sweep -tag` takes the tag for a label. It names and deletes the deployment, the config map and the secret that
// have it, in two namespaces, and prints no secret. The namespaces stay, and so does what has a similar label or an annotation.
import assert from "node:assert/strict";
import { startKubernetes } from "../../lib/kubernetes.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { startControllers } from "../../lib/kubernetes-controllers.mjs";
import { assertMentions, assertOnly } from "../../lib/leftovers.mjs";

const KINDS = ["namespaces", "configmaps", "secrets", "deployments"];
const PASSWORD = "swordfish-in-the-secret";

function deployment(name, namespace, labels) {
  const template = { metadata: { labels }, spec: { containers: [{ name: "web", image: "registry.invalid/web:1" }] } };
  return { metadata: { name, namespace, labels }, spec: { replicas: 1, selector: { matchLabels: labels }, template } };
}

export default async function (t) {
  const cluster = await (await startKubernetes(t)).createCluster();
  const api = await startControllers(t, cluster);
  t.write("kubeconfig", cluster.kubeconfig());
  await t.builder(["init"]);
  await api.create("namespaces", { metadata: { name: "previews" } });
  await api.create("deployments", deployment("web-70", "previews", { env: "pr-70" }));
  await api.create("configmaps", {
    metadata: { name: "settings-7", namespace: "previews", annotations: { env: "pr-7" } },
  });
  await api.create("secrets", {
    metadata: { name: "registry", namespace: "previews", labels: { "copied-from": "pr-7" } },
  });
  const neighbours = await api.names(...KINDS);

  const labels = { env: "pr-7" };
  await api.create("deployments", deployment("web-7", "previews", labels));
  await api.create("configmaps", {
    metadata: { name: "settings-7", namespace: "default", labels },
    data: { colour: "blue" },
  });
  await api.create("secrets", {
    metadata: { name: "database-7", namespace: "previews", labels },
    stringData: { password: PASSWORD },
  });
  await api.until(async () => (await api.list("pods")).length === 2, "both deployments have a pod");

  const { output } = succeeded(await t.subject(["sweep", "-auto-approve"], { own: ["-tag=env=pr-7"] }));

  assertOnly(await api.names(...KINDS), neighbours, "after the sweep");
  assertOnly(
    (await api.list("pods")).map(({ metadata }) => `the pod of ${metadata.labels.env}`),
    ["the pod of pr-70"],
    "after the sweep",
  );
  assertMentions(output, ["web-7", "settings-7", "database-7"], "sweep");
  assert.ok(!output.includes(PASSWORD) && !output.includes(btoa(PASSWORD)), "the secret was printed");
}
