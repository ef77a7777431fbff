// A real cluster for the `kubernetes` backend, behind a front that can answer as a loaded API server does.
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { request } from "node:https";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { listen } from "./daemon.mjs";
import { startKubernetes } from "./kubernetes.mjs";

/**
 * Points `t.env` at the front and returns its handle. The backend's `secret_suffix` must be "app".
 * - `count()`: how many objects the state holds. `holder()`: the id that holds the lock, if any.
 * - `isBusy({ method, url })`: replace it to have a request answered with 429 and Retry-After.
 */
export async function startBusyCluster(t) {
  const { host, token } = await (await startKubernetes(t)).createCluster();
  const ca = readFileSync(t.path("cluster/ca.pem"));
  const get = async (path) => (await fetch(server + path)).json();
  const cluster = {
    isBusy: () => false,
    holder: async () =>
      (await get("/apis/coordination.k8s.io/v1/namespaces/default/leases/lock-tfstate-default-app")).spec
        .holderIdentity,
    async count() {
      const { data } = await get("/api/v1/namespaces/default/secrets/tfstate-default-app");
      return JSON.parse(gunzipSync(Buffer.from(data.tfstate, "base64"))).resources.flatMap((r) => r.instances).length;
    },
  };

  const front = createServer((asked, answer) => {
    if (cluster.isBusy(asked))
      return answer.writeHead(429, { "retry-after": "1" }).end("Too many requests, please try again later.\n");
    const options = {
      method: asked.method,
      headers: { ...asked.headers, authorization: `Bearer ${token}` },
      ca,
      agent: false,
    };
    const sent = request(host + asked.url, options, (given) =>
      given.pipe(answer.writeHead(given.statusCode, given.headers)),
    );
    asked.pipe(sent.on("error", () => answer.destroy()));
  });
  const server = `http://127.0.0.1:${await listen(t, front)}`;
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "local",
    contexts: [{ name: "local", context: { cluster: "local", user: "ci" } }],
    clusters: [{ name: "local", cluster: { server } }],
    users: [{ name: "ci", user: { token } }],
  };
  t.env.KUBE_CONFIG_PATH = join(t.root, "kubeconfig");
  writeFileSync(t.env.KUBE_CONFIG_PATH, JSON.stringify(kubeconfig));
  return cluster;
}
