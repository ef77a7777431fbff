// The provider's token comes from a data source, and expires during an update, a refresh and a delete.
// Each time it is read again, and the same run finishes.
import { createServer, request } from "node:https";
import { listen } from "../../lib/daemon.mjs";
import { assertStateMatches, startKubernetes } from "../../lib/kubernetes.mjs";
import { APPLY, DESTROY, build, read, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const cluster = await (await startKubernetes(t)).createCluster();
  /** The requests at which the token expires, in turn. */
  let expiries = [];
  const issue = () => t.write("token", `token-${crypto.randomUUID()}`);
  const tls = { cert: read(t, "cluster/ca.pem"), key: read(t, "../kubernetes.key") };
  const gate = createServer(tls, (incoming, response) => {
    const { method, url, headers } = incoming;
    if (expiries[0]?.(method, url)) (expiries.shift(), issue());
    if (headers.authorization !== `Bearer ${read(t, "token")}`) return response.writeHead(401).end();
    const options = { method, headers: { ...headers, authorization: `Bearer ${cluster.token}` }, ca: tls.cert };
    const forward = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(cluster.host + url, options, forward).on("error", () => response.destroy()));
  });
  t.env.TF_VAR_host = `https://127.0.0.1:${await listen(t, gate)}`;
  issue();
  await build(t);

  expiries = [(method) => method === "PATCH"];
  succeeded(await t.subject([...APPLY, "-var=colour=blue"]));
  await assertStateMatches(t, cluster, ["settings-0", "settings-1", "settings-2"]);
  same(expiries.length, 0, "expiries left");

  let reads = 0;
  expiries = [(_, url) => url.includes("settings-") && ++reads === 4, (method) => method === "DELETE"];
  succeeded(await t.subject(DESTROY));
  await assertStateMatches(t, cluster, []);
  same(expiries.length, 0, "expiries left");
}
