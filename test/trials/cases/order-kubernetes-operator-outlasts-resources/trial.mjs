// A release runs the operator that finalizes a custom resource. The two were applied one after the other, and nothing
// in the configuration links them. The release outlasts the custom resource, so the destroy finishes.
import { APPLY, DESTROY, addresses, build, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import {
  DEPLOYMENTS,
  deployment,
  useOneCluster,
  widgetDefinition,
  widgets,
  writeChart,
} from "../../lib/kubernetes-api.mjs";

export default async function (t) {
  const api = await useOneCluster(t);
  writeChart(t, "operator", {
    "crds/widgets.yaml": widgetDefinition(),
    "templates/operator.yaml": deployment("operator"),
  });
  await build(t, "-target=helm_release.operator");
  await t.builder(APPLY);
  api.operator({ finalizes: widgets(), while: [`${DEPLOYMENTS}/operator`] });

  const result = await t.subject(DESTROY, { own: ["-retry-for=3s"], timeout: 45 });

  same([await api.names(widgets()), await api.releases()], [[], []], "custom resources and releases");
  same(addresses(t), [], "state");
  succeeded(result);
}
