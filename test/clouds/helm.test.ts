// The real Helm provider answers "gone" to any error. The cluster is a stand-in that holds at most one release.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { confirmAbsence } from "../../src/clients/reading.js";
import { checkScope } from "../../src/clients/scope/dimensions.js";
import { classifyError, errorText } from "../../src/clouds/rules/errors.js";
import type { Provider } from "../../src/providers/provider.js";
import { valueToJson } from "../../src/values/json.js";
import { nullValue } from "../../src/values/value.js";
import { blockOf, object, remove } from "../providers/support.js";
import { configure, openProviders } from "./support.js";

const TYPE = "helm_release";
const INSTALLED_AT = 1_700_000_000;

const release = {
  name: "app",
  namespace: "web",
  version: 1,
  info: { status: "deployed", first_deployed: new Date(INSTALLED_AT * 1000) },
  chart: { metadata: { name: "app", version: "1.0.0" } },
};
const packed = btoa(gzipSync(JSON.stringify(release)).toString("base64"));

let cluster: "holds it" | "lacks it" | "refuses the token";
const server = createServer((request, response) => {
  if (cluster === "refuses the token") return void response.writeHead(401).end();
  const items = cluster === "lacks it" ? [] : [{ metadata: { name: "app.v1" }, data: { release: packed } }];
  const body = request.url!.startsWith("/version") ? {} : { kind: "SecretList", apiVersion: "v1", items };
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
});

describe("Helm", () => {
  let providers: ReturnType<typeof openProviders>;
  let helm: Provider;
  beforeAll(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    providers = openProviders();
    helm = await providers.start("helm");
    await configure(helm, { kubernetes: { host: `http://127.0.0.1:${(server.address() as AddressInfo).port}` } });
  });
  afterAll(async () => {
    await providers.close();
    server.close();
  });

  const stored = (first_deployed = INSTALLED_AT) =>
    object(blockOf(helm, TYPE), {
      id: "app",
      name: "app",
      namespace: "web",
      chart: "app",
      metadata: { first_deployed },
    });

  test.each([
    ["lacks it", "null", undefined],
    ["refuses the token", "object", "expired"],
  ] as const)("a read and a delete in a cluster that %s", async (mode, kind, verdict) => {
    cluster = mode;
    const value = stored();
    for (const said of [await helm.read(TYPE, { value }), await remove(helm, TYPE, { value })]) {
      const reply = await confirmAbsence(helm, TYPE, value, said);
      const error = errorText(reply.diagnostics);
      expect([reply.value.kind, error && classifyError(helm.source, error).verdict]).toEqual([kind, verdict]);
    }
  });

  test("a release that is found after all is kept", async () => {
    cluster = "holds it";
    const reply = await confirmAbsence(helm, TYPE, stored(), { value: nullValue(), diagnostics: [] });
    expect(reply).toMatchObject({ value: stored(), diagnostics: [{ summary: "The object is still there" }] });
  });

  test.each([
    ["holds it", INSTALLED_AT, { kind: "ok" }],
    ["holds it", 1, { kind: "mismatch", keys: ["helm_release.a", "helm_release.b"] }],
    ["lacks it", INSTALLED_AT, { kind: "unproved" }],
    ["refuses the token", INSTALLED_AT, { kind: "unproved", why: expect.stringContaining("provide credentials") }],
  ] as const)("the scope of a cluster that %s, against a release from %i", async (mode, installedAt, verdict) => {
    cluster = mode;
    const address = { mode: "managed", type: TYPE } as const;
    const objects = [
      { key: "helm_release.a", address, attributes: valueToJson(stored(installedAt), blockOf(helm, TYPE).type) },
      { key: "helm_release.b", address, attributes: "{}" },
    ];
    expect(await checkScope({ provider: helm, settings: nullValue(), env: {}, objects })).toMatchObject(verdict);
  });
});
