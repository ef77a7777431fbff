// One cluster with its whole API: custom resources, Helm charts, and the controllers that a case needs.
import { once } from "node:events";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startDaemon } from "./daemon.mjs";
import { startKubernetes } from "./kubernetes.mjs";
import { bin } from "./tools.mjs";
import { SetupError } from "./trial.mjs";

export const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
export const DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
export const DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
export const WIDGET_DEFINITION = `${DEFINITIONS}/widgets.example.com`;
export const widgets = (version = "v1") => `/apis/example.com/${version}/namespaces/default/widgets`;

/** Defines the kind `Widget` in `example.com`. It is stored in the first version, and served in those that are `served`. */
export const widgetDefinition = (versions = ["v1"], served = versions) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: versions.map((name, index) => ({
      name,
      served: served.includes(name),
      storage: index === 0,
      schema: {
        openAPIV3Schema: {
          type: "object",
          properties: { spec: { type: "object", properties: { size: { type: "string" } } } },
        },
      },
    })),
  },
});

export const deployment = (name) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name, image: "none" }] } },
  },
});

/** Writes a Helm chart into the stack. `files` maps a path inside it to an object. */
export function writeChart(t, name, files) {
  t.write(`${name}/Chart.yaml`, JSON.stringify({ apiVersion: "v2", name, version: "1.0.0" }));
  for (const [path, object] of Object.entries(files)) t.write(`${name}/${path}`, JSON.stringify(object, null, 2));
}

/** Waits until `condition()` gives a true value, as a step of the set-up. */
export async function until(condition, what, seconds = 30) {
  const deadline = Date.now() + seconds * 1000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new SetupError(`waited in vain for ${what}`);
    await sleep(200);
  }
}

/**
 * Starts a cluster, writes the stack's `kubeconfig` and `ca.pem`, and sets the variable `host`. Returns:
 * - `call(method, path, body)`: acts out of band, and gives the answer, or nothing for "not found". A PATCH is a merge.
 * - `names(path)`: the names in a collection, sorted, also of objects that are being deleted.
 * - `releases()`: the Helm releases that the cluster records.
 * - `controllers(...names)`: starts these of the real controllers.
 * - `operator({ finalizes, while })`: a controller that, a second after an object of the collection `finalizes` is
 *   deleted, clears its finalizers, if all the objects whose paths are in `while` still exist.
 */
export async function useOneCluster(t) {
  const cluster = await (await startKubernetes(t)).createCluster();
  t.remove("cluster");
  t.write("kubeconfig", cluster.kubeconfig());
  const ca = Buffer.from(JSON.parse(cluster.kubeconfig()).clusters[0].cluster["certificate-authority-data"], "base64");
  t.write("ca.pem", ca);
  t.env.TF_VAR_host = cluster.host;

  async function call(method, path, body) {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${cluster.token}`, "content-type": type };
    const sent = request(cluster.host + path, { method, headers, ca, agent: false });
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    const answer = await text(response);
    if (response.statusCode === 404) return undefined;
    if (response.statusCode >= 300) throw new SetupError(`${method} ${path}: ${answer}`.replace(/\s+/g, " "));
    return JSON.parse(answer);
  }
  const items = async (path) => (await call("GET", path))?.items ?? [];

  function operator({ finalizes, while: needs }) {
    let running = true;
    async function pass() {
      const going = (await items(finalizes)).filter(({ metadata }) => metadata.deletionTimestamp);
      await sleep(going.length > 0 ? 1000 : 200);
      for (const path of going.length > 0 ? needs : []) if (!(await call("GET", path))) return;
      for (const { metadata } of going)
        await call("PATCH", `${finalizes}/${metadata.name}`, { metadata: { finalizers: null } });
    }
    const loop = (async () => {
      while (running) await pass().catch(() => sleep(200));
    })();
    t.defer(() => ((running = false), loop));
  }

  return {
    cluster,
    call,
    operator,
    names: async (path) => (await items(path)).map(({ metadata }) => metadata.name).sort(),
    releases: async () =>
      [
        ...new Set(
          (await items("/api/v1/secrets?labelSelector=owner=helm")).map(({ metadata }) => metadata.labels.name),
        ),
      ].sort(),
    controllers(...names) {
      const flags = [
        `--kubeconfig=${t.path("kubeconfig")}`,
        `--controllers=${names}`,
        "--secure-port=0",
        "--leader-elect=false",
      ];
      return startDaemon(t, bin("kube-controller-manager"), flags, { ready: async () => true });
    },
  };
}

/** Defines `Widget` out of band, and waits until a provider can plan one. */
export async function defineWidgets({ call }, ...versions) {
  await call("POST", DEFINITIONS, widgetDefinition(...versions));
  await until(() => call("GET", widgets(versions[0]?.[0])), "the definition");
}
