// Acting on a cluster of kubernetes.mjs in ways that its own handle does not offer.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startDaemon } from "./daemon.mjs";
import { bin } from "./tools.mjs";
import { SetupError } from "./trial.mjs";

/** Returns `call(method, path, body)`, which gives the parsed answer, or undefined for an object that is not found. */
export const apiOf =
  (t, { host, token }) =>
  async (method, path, body) => {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers = { authorization: `Bearer ${token}`, "content-type": type };
    const sent = request(host + path, { method, headers, ca: readFileSync(t.path("cluster/ca.pem")), agent: false });
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    const answer = await text(response);
    if (method === "GET" && response.statusCode === 404) return undefined;
    if (response.statusCode >= 300) throw new SetupError(`${method} ${path}: ${answer}`.replace(/\s+/g, " "));
    return JSON.parse(answer);
  };

/** Starts the controller that empties a deleted namespace, and writes into its status what is left. */
export async function startNamespaceController(t, cluster) {
  const kubeconfig = join(t.root, "controller.kubeconfig");
  writeFileSync(kubeconfig, cluster.kubeconfig());
  const call = apiOf(t, cluster);
  await call("POST", "/api/v1/namespaces", { metadata: { name: "probe" } });
  await call("DELETE", "/api/v1/namespaces/probe");
  const flags = [`--kubeconfig=${kubeconfig}`, "--controllers=namespace", "--leader-elect=false", "--secure-port=0"];
  await startDaemon(t, bin("kube-controller-manager"), flags, {
    ready: async () => !(await call("GET", "/api/v1/namespaces/probe")),
  });
}
