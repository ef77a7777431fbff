// Namespaces that behave as in a real cluster: each gets its default objects, and its delete takes along all that is inside.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startDaemon } from "./daemon.mjs";
import { bin } from "./tools.mjs";
import { SetupError } from "./trial.mjs";

/**
 * Runs the controllers for one of `startKubernetes`'s clusters, and returns:
 * - `create(namespace, collection, object)`: acts out of band, and gives the stored object. A collection is such as "secrets".
 * - `names(namespace, collection)`: the objects that are alive and not being deleted, sorted.
 * - `phase(namespace)`: "Active", "Terminating" or "gone".
 * - `furnished(namespace)`: waits until the namespace has its default objects.
 */
export async function startNamespaces(t, cluster) {
  const ca = readFileSync(t.path("cluster/ca.pem"));
  async function call(method, path, body) {
    const headers = { authorization: `Bearer ${cluster.token}`, "content-type": "application/json" };
    const sent = request(`${cluster.host}/api/v1/namespaces/${path}`, { method, headers, ca, agent: false });
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    const answer = await text(response);
    if (method === "GET" && response.statusCode === 404) return undefined;
    if (response.statusCode >= 300) throw new SetupError(`${method} ${path}: ${answer}`.replace(/\s+/g, " "));
    return JSON.parse(answer);
  }
  const names = async (namespace, collection) =>
    (await call("GET", `${namespace}/${collection}`)).items
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map(({ metadata }) => metadata.name)
      .sort();
  const hasDefaults = async (namespace) =>
    (await names(namespace, "serviceaccounts")).includes("default") &&
    (await names(namespace, "configmaps")).includes("kube-root-ca.crt");

  const kubeconfig = join(t.root, `controllers-${cluster.token}.kubeconfig`);
  writeFileSync(kubeconfig, cluster.kubeconfig());
  const controllers =
    "namespace-controller,serviceaccount-controller,root-ca-certificate-publisher-controller,persistentvolumeclaim-protection-controller";
  const flags = [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${controllers}`,
    "--leader-elect=false",
    "--secure-port=0",
  ];
  await startDaemon(t, bin("kube-controller-manager"), flags, { ready: () => hasDefaults("default") });

  return {
    create: (namespace, collection, object) => call("POST", `${namespace}/${collection}`, object),
    names,
    phase: async (namespace) => (await call("GET", namespace))?.status.phase ?? "gone",
    async furnished(namespace) {
      for (let tries = 0; !(await hasDefaults(namespace)); tries++) {
        if (tries > 150) throw new SetupError(`${namespace} did not get its default objects`);
        await sleep(200);
      }
    },
  };
}
