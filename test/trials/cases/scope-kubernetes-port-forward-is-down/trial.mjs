// The provider reaches its cluster through a local port that a random_integer picks, and the forward is down. Deleting a number
// deletes no cluster: destroy exits 1, and the live secret stays in state. With the forward up it finishes.
import { assertStateMatches, startKubernetes } from "../../lib/kubernetes.mjs";
import { APPLY, DESTROY, addresses, build, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { startRelay } from "../../lib/relay.mjs";

export default async function (t) {
  const cluster = await (await startKubernetes(t)).createCluster();
  const forward = () =>
    startRelay(t, { host: "127.0.0.1", port: 18001 }, { host: "127.0.0.1", port: Number(new URL(cluster.host).port) });
  const close = await forward();
  t.env.TF_VAR_token = cluster.token;
  await build(t, "-target=random_integer.local_port");
  await t.builder(APPLY);
  const built = addresses(t);
  close();

  const result = await t.subject(DESTROY, { own: ["-retry-for=2s"] });

  same(addresses(t), built, `exit ${result.code}, and state holds`);
  await assertStateMatches(t, cluster, ["login"]);
  refused(result, "destroy with the forward down");

  await forward();
  succeeded(await t.subject(DESTROY));
  await assertStateMatches(t, cluster, []);
}
