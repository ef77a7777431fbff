// Gives a cluster from kubernetes.mjs its controllers. There are no nodes, so pods are made but never run.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startDaemon } from "./daemon.mjs";
import { bin } from "./tools.mjs";
import { SetupError } from "./trial.mjs";

const CONTROLLERS = [
  "deployment",
  "garbage-collector",
  "namespace",
  "persistentvolume-binder",
  "persistentvolume-protection",
  "persistentvolumeclaim-protection",
  "replicaset",
  "serviceaccount",
  "statefulset",
];
const GROUPS = { deployments: "/apis/apps/v1", replicasets: "/apis/apps/v1", statefulsets: "/apis/apps/v1" };

/**
 * Starts kube-controller-manager, and returns ways to act out of band. A `kind` is a plural, such as "configmaps".
 * - `create(kind, object)`: in the namespace that its metadata gives, if any.
 * - `list(kind)`: the objects of all namespaces, without those that are being deleted.
 * - `names(...kinds)`: the same as "KIND/NAMESPACE/NAME", without the cluster's own.
 * - `until(condition, what)`: waits for the controllers during set-up.
 */
export async function startControllers(t, cluster) {
  const ca = readFileSync(t.path("cluster/ca.pem"));
  async function call(method, path, body) {
    const headers = { authorization: `Bearer ${cluster.token}`, "content-type": "application/json" };
    const sent = request(`${cluster.host}${path}`, { method, headers, ca, agent: false });
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    const answer = await text(response);
    if (response.statusCode >= 300) throw new SetupError(`${method} ${path}: ${answer}`.replace(/\s+/g, " "));
    return JSON.parse(answer);
  }
  const collection = (kind, namespace) =>
    `${GROUPS[kind] ?? "/api/v1"}${namespace ? `/namespaces/${namespace}` : ""}/${kind}`;

  const kubeconfig = join(t.root, `controllers-${cluster.token}.json`);
  writeFileSync(kubeconfig, cluster.kubeconfig());
  const flags = [
    `--kubeconfig=${kubeconfig}`,
    "--leader-elect=false",
    "--secure-port=0",
    `--flex-volume-plugin-dir=${join(t.root, "volume-plugins")}`,
  ];
  await startDaemon(
    t,
    bin("kube-controller-manager"),
    [...flags, `--controllers=${CONTROLLERS.map((name) => `${name}-controller`)}`],
    {
      ready: () => call("GET", `${collection("serviceaccounts", "default")}/default`),
    },
  );

  const api = {
    create: (kind, object) => call("POST", collection(kind, object.metadata.namespace), object),
    list: async (kind) =>
      (await call("GET", collection(kind))).items.filter(({ metadata }) => !metadata.deletionTimestamp),
    async names(...kinds) {
      const found = [];
      for (const kind of kinds) {
        const objects = (await api.list(kind))
          .map(({ metadata }) => metadata)
          .filter(({ name, namespace }) => !(namespace ?? name).startsWith("kube-"));
        found.push(...objects.map(({ name, namespace }) => [kind, namespace, name].filter(Boolean).join("/")));
      }
      return found.sort();
    },
    async until(condition, what) {
      const deadline = Date.now() + 90_000;
      while (!(await condition())) {
        if (Date.now() > deadline) throw new SetupError(`gave up waiting until ${what}`);
        await sleep(200);
      }
    },
  };
  return api;
}
