// A release holds a config map and a custom resource whose definition has since been deleted, so Helm cannot uninstall
// it. Either all of it goes, or the destroy fails, keeps the release in state and names it.
import { DESTROY, addresses, build, refused, same } from "../../lib/local.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";
import {
  CONFIG_MAPS,
  WIDGET_DEFINITION,
  defineWidgets,
  until,
  useOneCluster,
  writeChart,
} from "../../lib/kubernetes-api.mjs";

export default async function (t) {
  const api = await useOneCluster(t);
  await defineWidgets(api);
  writeChart(t, "app", {
    "templates/settings.yaml": { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" } },
    "templates/widget.yaml": { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "blue" } },
  });
  await build(t);
  await api.call("DELETE", WIDGET_DEFINITION);
  await until(async () => !(await api.call("GET", WIDGET_DEFINITION)), "the definition to go");

  const result = await t.subject(DESTROY, { own: ["-retry-for=3s"] });

  const left = [...(await api.names(CONFIG_MAPS)), ...(await api.releases())];
  same(addresses(t), left.length > 0 ? ["helm_release.app"] : [], `with [${left}] alive, state`);
  if (left.length === 0) return void succeeded(result);
  assertErrorNames(refused(result, "destroy"), "helm_release.app");
}
