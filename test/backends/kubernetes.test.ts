import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { httpOptions } from "../../src/backends/remote.js";
import { sendRequest } from "../../src/base/http/client.js";
import { freePort, servers } from "../support/servers.js";
import { tool } from "../support/tools.js";
import {
  asBlock,
  expectRoundTrip,
  openBackend,
  openStore,
  readError,
  STAMP,
  STATE,
  unique,
  type Given,
} from "./direct.js";
import { testInterop, testLostLock } from "./interop.js";

const running = servers();
const asArguments = (flags: Given) => Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
let host: string;
let ca: string;
let key: string;

function file(name: string, text: string) {
  writeFileSync(join(running.dir, name), text);
  return join(running.dir, name);
}

beforeAll(async () => {
  const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const etcdFlags = {
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  };
  await running.start(tool("etcd"), asArguments(etcdFlags), async () => (await fetch(`${etcd}/health`)).ok);
  const [tls, port] = [running.certificate(), await freePort()];
  [host, ca, key] = [`https://127.0.0.1:${port}`, tls.cert, tls.key];
  const flags = {
    "etcd-servers": etcd,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "tls-cert-file": tls.certFile,
    "tls-private-key-file": tls.keyFile,
    "token-auth-file": file("tokens.csv", "of-the-admin,admin,admin,system:masters\nof-the-guest,guest,guest\n"),
    "client-ca-file": tls.certFile,
    "authorization-mode": "RBAC",
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": "10.0.0.0/24",
    "service-account-issuer": host,
    "service-account-key-file": tls.keyFile,
    "service-account-signing-key-file": tls.keyFile,
    "enable-priority-and-fairness": false,
    "watch-cache": false,
  };
  const answers = async (path: string) => {
    const request = { method: "GET", url: new URL(path, host), headers: { authorization: "Bearer of-the-admin" } };
    return (
      (
        await sendRequest(request, {
          ...httpOptions({ dir: ".", env: {} }, { ca }),
          retry: { times: 0, leastWaitMs: 0, mostWaitMs: 0 },
        })
      ).status === 200
    );
  };
  const ready = async () => (await answers("/readyz")) && answers("/api/v1/namespaces/default");
  await running.start(tool("kube-apiserver"), asArguments(flags), ready);
});

const place = (settings: Given, env = {}) => ({
  type: "kubernetes",
  settings: { secret_suffix: unique(), ...settings },
  env,
});
const direct = (settings: Given = {}) =>
  place({ host, token: "of-the-admin", cluster_ca_certificate: ca, ...settings });

function kubeconfig(admin: Given = { token: "of-the-admin" }) {
  const config = {
    "current-context": "guest",
    contexts: ["guest", "admin"].map((name) => ({ name, context: { cluster: "test", user: name } })),
    clusters: [{ name: "test", cluster: { server: host, "certificate-authority": "server.crt" } }],
    users: [
      { name: "guest", user: { token: "of-the-guest" } },
      { name: "admin", user: admin },
    ],
  };
  return file("kubeconfig", JSON.stringify(config));
}

testInterop(() => asBlock(place({ config_path: kubeconfig(), config_context: "admin", labels: { team: "a" } })));
testLostLock(direct);

test("a secret of a workspace's name that is not the backend's is not deleted", async () => {
  const backend = await openBackend(direct({ labels: { tfstate: "theirs" } }));
  const store = await backend.store("other");
  await store.write(STATE, STAMP);
  await expect(backend.deleteWorkspace("other")).rejects.toThrow("tfstate=true");
  expect(await store.read()).toEqual(STATE);
});

test("an exec plugin gets the stack's environment", async () => {
  const args = ["-c", `printf '{"status":{"token":"%s-%s"}}' "$FIRST" "$SECOND"`];
  const exec = [{ api_version: "client.authentication.k8s.io/v1", command: "sh", args, env: { SECOND: "admin" } }];
  await expectRoundTrip(await openStore(place({ host, cluster_ca_certificate: ca, exec }, { FIRST: "of-the" })));
});

test("a kubeconfig's tokenFile is found beside it", async () => {
  file("token", "of-the-admin\n");
  const config_path = kubeconfig({ tokenFile: "token" });
  await expectRoundTrip(await openStore(place({ config_path, config_context: "admin" })));
});

test("a client certificate signs in as its subject", async () => {
  const where = direct({ token: null, client_certificate: ca, client_key: key });
  expect(await readError(where)).toContain('User "test" cannot get');
});

test.each([
  [() => direct({ namespace: "absent" }), 'namespaces "absent" not found'],
  [() => direct({ token: "very-secret" }), "401"],
  [() => direct({ cluster_ca_certificate: null }), "self-signed"],
  [() => place({ config_path: kubeconfig() }), "forbidden"],
  [() => place({ config_path: kubeconfig(), config_context: "absent" }), 'no context "absent"'],
  [() => place({ config_path: file("broken", "token: very-secret: [") }), "cannot be read as a kubeconfig"],
  [() => direct({ secret_suffix: "Not/Valid" }), "cannot name a secret"],
])("a read that fails is not an empty state (%#)", async (where, expected) => {
  const error = await readError(where());
  expect(error).toContain(expected);
  expect(error).not.toContain("very-secret");
});
