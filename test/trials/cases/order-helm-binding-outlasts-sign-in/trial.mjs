// The Helm provider signs in as a service account of the same stack. Nothing refers to the binding that gives that
// account its rights. The binding outlasts all that the provider manages, so the destroy finishes.
import { APPLY, DESTROY, addresses, build, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { CONFIG_MAPS, useOneCluster, writeChart } from "../../lib/kubernetes-api.mjs";

export default async function (t) {
  const api = await useOneCluster(t);
  writeChart(t, "app", {
    "templates/settings.yaml": { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } },
  });
  await build(t, "-target=kubernetes_cluster_role_binding_v1.deployer", "-target=kubernetes_token_request_v1.deployer");
  await t.builder(APPLY);

  const result = await t.subject(DESTROY, { own: ["-retry-for=3s"], timeout: 45 });

  same(
    [await api.releases(), await api.names(CONFIG_MAPS)],
    [[], []],
    `exit ${result.code}, with releases and config maps`,
  );
  same(addresses(t), [], "state");
  succeeded(result);
}
