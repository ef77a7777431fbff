// The stack writes the kubeconfig that its provider reads, and the destroy runs in a fresh checkout, which lacks that
// file. State holds its content. Either the destroy finishes, or it stops with state whole and names the file's resource.
import { APPLY, DESTROY, addresses, build, refused, same } from "../../lib/local.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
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
  t.remove("generated");

  const result = await t.subject(DESTROY, { own: ["-retry-for=3s"], timeout: 45 });

  const lives = (await api.releases()).length > 0;
  same(
    addresses(t),
    lives ? ["helm_release.app", "local_sensitive_file.kubeconfig"] : [],
    `exit ${result.code}, with state`,
  );
  if (lives) assertErrorNames(refused(result, "destroy"), "local_sensitive_file.kubeconfig");
  else succeeded(result);
}
