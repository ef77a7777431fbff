// The stack writes the kubeconfig that its Helm provider reads, and the provider has no `host`. The file is there and in
// state, so the settings are known. The release goes before the file, and the destroy finishes.
import { APPLY, DESTROY, addresses, build, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { useOneCluster, writeChart } from "../../lib/kubernetes-api.mjs";

export default async function (t) {
  const api = await useOneCluster(t);
  t.env.TF_VAR_kubeconfig = api.cluster.kubeconfig();
  writeChart(t, "app", {
    "templates/settings.yaml": { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } },
  });
  await build(t, "-target=local_sensitive_file.kubeconfig");
  await t.builder(APPLY);

  succeeded(await t.subject(DESTROY));

  same([await api.releases(), addresses(t)], [[], []], "releases and state");
}
