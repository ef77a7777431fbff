// The cluster no longer serves the version that state records of a custom resource. The object lives on in the next
// version, so it must not be taken for gone. It is deleted, or else kept in state and named; the rest goes either way.
import { edit } from "../../lib/disk.mjs";
import { DESTROY, addresses, build, refused, same } from "../../lib/local.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";
import {
  CONFIG_MAPS,
  WIDGET_DEFINITION,
  defineWidgets,
  until,
  useOneCluster,
  widgetDefinition,
  widgets,
} from "../../lib/kubernetes-api.mjs";

export default async function (t) {
  const api = await useOneCluster(t);
  await defineWidgets(api, ["v1", "v1beta1"]);
  await build(t);
  await api.call("PATCH", WIDGET_DEFINITION, { spec: widgetDefinition(["v1", "v1beta1"], ["v1"]).spec });
  await until(async () => !(await api.call("GET", "/apis/example.com/v1beta1")), "the version to go");
  edit(t, "main.tf", "v1beta1", "v1");

  const result = await t.subject(DESTROY, { own: ["-retry-for=3s"] });

  const lives = (await api.names(widgets())).length > 0;
  same(addresses(t).includes("kubernetes_manifest.widget"), lives, "whether state holds the custom resource");
  same(await api.names(CONFIG_MAPS), [], "config maps");
  if (lives) assertErrorNames(refused(result, "destroy"), "kubernetes_manifest.widget");
  else succeeded(result);
}
