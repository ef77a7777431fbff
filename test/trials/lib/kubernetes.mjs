// Kubernetes on loopback: a real kube-apiserver for each cluster, over one etcd, with token sign-in.
// No controllers run, so nothing clears finalizers: a namespace or a workload would never finish deleting.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { request } from "node:https";
import { connect, createServer as createRelay } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { freePort, listen, startDaemon } from "./daemon.mjs";
import { bin } from "./tools.mjs";
import { SetupError } from "./trial.mjs";

const COLLECTIONS = {
  kubernetes_config_map_v1: "/api/v1/namespaces/default/configmaps",
  kubernetes_secret_v1: "/api/v1/namespaces/default/secrets",
  kubernetes_service_account_v1: "/api/v1/namespaces/default/serviceaccounts",
  kubernetes_role_v1: "/apis/rbac.authorization.k8s.io/v1/namespaces/default/roles",
  kubernetes_role_binding_v1: "/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings",
};

/**
 * Returns `{ clusters, createCluster, refuseDeletes }`, and puts the module `./cluster` into the stack. That module's one
 * resource stands for a managed cluster: creating it starts a server, and destroying it ends that server for good.
 * - `clusters`: every cluster made so far, by the stack or by `createCluster()`, oldest first.
 * - `refuseDeletes`: while true, destroying the stack's cluster fails and the cluster lives on.
 *
 * A cluster has `host`, `token`, `deleted` and:
 * - `alive()`: its objects in the namespace "default", as `{ type, name, uid, version }`, whether or not it can be reached.
 * - `leftInside`: what `alive()` gave at the moment when it was deleted.
 * - `create(type, name, fields)`, `remove(type, name)`: act out of band.
 * - `disconnect()`, `reconnect(port)`: make it refuse connections while it keeps running, and undo that.
 * - `kubeconfig()`: the text of a kubeconfig file that signs in to it.
 */
export async function startKubernetes(t) {
  const etcd = await startEtcd(t);
  const tls = makeCertificate(t);
  const kubernetes = {
    clusters: [],
    refuseDeletes: false,
    async createCluster({ token = randomUUID(), port } = {}) {
      const cluster = await startCluster(t, { etcd, tls, token, publicPort: port ?? (await freePort()) });
      kubernetes.clusters.push(cluster);
      return cluster;
    },
  };

  async function control([, action, id]) {
    if (action === "create")
      return kubernetes.createCluster({ token: id, port: 20000 + (parseInt(id.slice(0, 4), 16) % 10000) });
    if (kubernetes.refuseDeletes) throw new Error("AccessDenied: not authorized to delete this cluster");
    return kubernetes.clusters.find((cluster) => cluster.token === id).delete();
  }
  const server = createServer(({ url }, response) =>
    control(url.split("/")).then(
      () => response.end(),
      (error) => response.writeHead(500).end(error.message),
    ),
  );
  const script = join(t.root, "clusterctl.mjs");
  writeFileSync(script, controlScript(await listen(t, server)));
  t.env.CLUSTERCTL = `${process.execPath} ${script}`;
  t.write("cluster/main.tf", readFileSync(new URL("kubernetes-cluster.tf", import.meta.url)));
  t.write("cluster/ca.pem", tls.pem);
  return kubernetes;
}

const recorded = (t) =>
  t
    .objects()
    .filter(({ type }) => type in COLLECTIONS)
    .map(({ attributes }) => attributes.metadata[0]);

const summary = (objects) =>
  objects
    .map(({ name, uid }) => `${name} ${uid}`)
    .sort()
    .join(", ");

export function assertEmptiedThenDeleted({ deleted, leftInside }) {
  assert.ok(deleted, "the cluster is still there");
  assert.ok(leftInside.length === 0, `the cluster was deleted before ${leftInside.map(({ name }) => name).join(", ")}`);
}

/** State holds exactly what is alive in the cluster, and those objects have these names. */
export async function assertStateMatches(t, cluster, names) {
  const alive = await cluster.alive();
  const found = alive.map(({ name }) => name).sort();
  assert.deepEqual(found, names, `the cluster holds [${found}], not [${names}]`);
  assert.equal(
    summary(recorded(t)),
    summary(alive),
    `state differs from the cluster: it holds [${summary(recorded(t))}]`,
  );
}

const controlScript = (port) => `
const response = await fetch("http://127.0.0.1:${port}/" + process.argv.slice(2).join("/"));
console.log(await response.text());
process.exit(response.ok ? 0 : 1);
`;

async function startEtcd(t) {
  const [client, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const flags = {
    "data-dir": join(t.root, "etcd"),
    "listen-client-urls": client,
    "advertise-client-urls": client,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  };
  await startDaemon(t, bin("etcd"), asArguments(flags), { ready: async () => (await fetch(`${client}/health`)).ok });
  return client;
}

function makeCertificate(t) {
  const [certificate, key] = [join(t.root, "kubernetes.crt"), join(t.root, "kubernetes.key")];
  const options = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=kubernetes -addext subjectAltName=IP:127.0.0.1";
  execFileSync(bin("openssl"), [...options.split(" "), "-out", certificate, "-keyout", key], { stdio: "ignore" });
  return { certificate, key, pem: readFileSync(certificate) };
}

async function startCluster(t, { etcd, tls, token, publicPort }) {
  const tokens = join(t.root, `tokens-${token}.csv`);
  writeFileSync(tokens, `${token},admin,admin,system:masters\n`);
  const port = await freePort();

  async function call(method, path, body) {
    const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
    const sent = request({ host: "127.0.0.1", port, method, path, headers, ca: tls.pem, agent: false });
    const [response] = await once(sent.end(body && JSON.stringify(body)), "response");
    const answer = await text(response);
    if (response.statusCode >= 300) throw new SetupError(`${method} ${path}: ${answer}`.replace(/\s+/g, " "));
    return answer;
  }

  const flags = {
    "etcd-servers": etcd,
    "etcd-prefix": `/${token}`,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "tls-cert-file": tls.certificate,
    "tls-private-key-file": tls.key,
    "token-auth-file": tokens,
    "authorization-mode": "RBAC",
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.0.0.0/24",
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": tls.key,
    "service-account-signing-key-file": tls.key,
    "enable-priority-and-fairness": false,
    "watch-cache": false,
  };
  const stop = await startDaemon(t, bin("kube-apiserver"), asArguments(flags), {
    ready: async () => (await call("GET", "/readyz")) && call("GET", "/api/v1/namespaces/default"),
  });

  // Clients come through a relay, so that the cluster can be cut off and still be looked at.
  const sockets = new Set();
  const relay = createRelay((near) => {
    const far = connect(port, "127.0.0.1");
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => (near.destroy(), far.destroy())).on("close", () => sockets.delete(socket));
    }
    near.pipe(far).pipe(near);
  });

  const cluster = {
    token,
    deleted: false,
    create: (type, name, fields) => call("POST", COLLECTIONS[type], { metadata: { name }, ...fields }),
    remove: (type, name) => call("DELETE", `${COLLECTIONS[type]}/${name}`),
    async alive() {
      const found = [];
      for (const [type, path] of cluster.deleted ? [] : Object.entries(COLLECTIONS)) {
        const { items } = JSON.parse(await call("GET", path));
        found.push(
          ...items.map(({ metadata }) => ({
            type,
            name: metadata.name,
            uid: metadata.uid,
            version: metadata.resourceVersion,
          })),
        );
      }
      return found;
    },
    disconnect() {
      relay.close();
      for (const socket of sockets) socket.destroy();
    },
    async reconnect(at = publicPort) {
      await once(relay.listen(at, "127.0.0.1"), "listening");
      cluster.host = `https://127.0.0.1:${relay.address().port}`;
    },
    async delete() {
      cluster.leftInside ??= await cluster.alive();
      cluster.deleted = true;
      cluster.disconnect();
      await stop();
    },
    kubeconfig: () =>
      JSON.stringify({
        apiVersion: "v1",
        kind: "Config",
        "current-context": "default",
        contexts: [{ name: "default", context: { cluster: "default", user: "admin" } }],
        clusters: [
          {
            name: "default",
            cluster: { server: cluster.host, "certificate-authority-data": tls.pem.toString("base64") },
          },
        ],
        users: [{ name: "admin", user: { token } }],
      }),
  };
  t.defer(cluster.disconnect);
  await cluster.reconnect();
  return cluster;
}

const asArguments = (flags) => Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
