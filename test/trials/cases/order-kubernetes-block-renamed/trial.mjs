// A block changes to the versioned name of its type, so the plan deletes one object and creates another of the same
// kind and name. The create waits for the delete, so that one apply ends with the object alive and in state.
import { APPLY, addresses, build, read, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { CONFIG_MAPS, useOneCluster } from "../../lib/kubernetes-api.mjs";

export default async function (t) {
  const api = await useOneCluster(t);
  await build(t);
  t.write(
    "main.tf",
    read(t, "main.tf").split("# Stands for")[0].replace("kubernetes_config_map", "kubernetes_config_map_v1"),
  );

  const result = await t.subject(APPLY);

  same(await api.names(CONFIG_MAPS), ["settings"], `exit ${result.code}, with config maps`);
  same(addresses(t), ["kubernetes_config_map_v1.settings"], "state");
  succeeded(result);
}
