// The cluster refuses connections, and the plan deletes only what is inside it. Nothing may be dropped from state.
// Once it answers again, the same command finishes and leaves the cluster standing.
import assert from "node:assert/strict";
import { build, refuses } from "../../lib/disk.mjs";
import { assertStateMatches, startKubernetes } from "../../lib/kubernetes.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const { clusters } = await startKubernetes(t);
  await build(t);
  const destroy = [
    "destroy",
    "-auto-approve",
    "-target=kubernetes_config_map_v1.settings",
    "-target=kubernetes_secret_v1.login",
  ];

  clusters[0].disconnect();
  await refuses(t, destroy, { own: ["-retry-for=5s"] });
  await assertStateMatches(t, clusters[0], ["login", "settings"]);

  await clusters[0].reconnect();
  succeeded(await t.subject(destroy));
  assert.ok(!clusters[0].deleted, "the cluster was deleted");
  await assertStateMatches(t, clusters[0], []);
}
