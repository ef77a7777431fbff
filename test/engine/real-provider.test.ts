// The real kubernetes provider, which has identities and a scope, against a server that only stores an object.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { BUILT_IN_PROVIDER } from "../../src/addresses/provider.js";
import { ProviderClient } from "../../src/clients/client.js";
import { apply, plan } from "../../src/index.js";
import { toRequest } from "../../src/run/request.js";
import { withEngine } from "../../src/run/run.js";
import { openStack } from "../../src/run/stack.js";
import { objectValue } from "../../src/values/value.js";
import { answering, servers, type Answer } from "../support/servers.js";
import { actions, applied, initialised, stateOf, told, write } from "./in-process.js";

const running = servers();

const failure = (code: number, reason: string, message: string): Answer => [
  code,
  { kind: "Status", apiVersion: "v1", status: "Failure", code, reason, message },
];

/** It has room for one config map, `a`. It refuses to store anything else, and quotes what it was sent. */
async function cluster() {
  let stored: unknown;
  const server = createServer(
    answering(({ method, url, body }) => {
      if (method === "GET") return stored ? [200, stored] : failure(404, "NotFound", "not found");
      if (!url.pathname.endsWith("/configmaps")) {
        return failure(422, "Invalid", `cannot take ${body.toString().replace(/\W+/g, " ")}`);
      }
      const metadata = { name: "a", namespace: "default", uid: randomUUID() };
      stored = { apiVersion: "v1", kind: "ConfigMap", metadata };
      return [201, stored];
    }),
  );
  return `http://127.0.0.1:${await running.listen(server)}`;
}

const provider = (host: string) => `provider "kubernetes" { host = ${host} }\n`;
const configMap = (more = "") => `resource "kubernetes_config_map_v1" "a" {\n metadata { name = "a" }\n ${more}\n}\n`;
const record = (stack) => stateOf(stack).resources.find(({ type }) => type.startsWith("kubernetes")).instances[0];

test("an object is imported by its identity, and an update that fails keeps its identity and dependencies", async () => {
  const head = `${provider(`"${await cluster()}"`)}resource "terraform_data" "old" {}\n`;
  const made = await applied({ "main.tf": head + configMap() });
  const importing = (identity: string) => ({
    "main.tf": head + configMap("depends_on = [terraform_data.old]"),
    "import.tf": `import {\n to = kubernetes_config_map_v1.a\n identity = { ${identity} }\n}\n`,
  });
  const stack = await initialised(importing('nmae = "a"'));
  expect(told(await plan(stack))).toEqual(["error: Invalid import identity"]);
  write(stack, importing('api_version = "v1", kind = "ConfigMap", namespace = "default", name = "a"'));
  expect(await apply(stack)).toMatchObject({ ok: true, report: { counts: { imported: 1 } } });
  const before = record(stack);
  expect(before).toMatchObject({
    attributes: { metadata: [{ uid: record(made).attributes.metadata[0].uid }] },
    identity: { name: "a", namespace: "default" },
    private: expect.any(String),
    dependencies: ["terraform_data.old"],
  });

  write(stack, { "main.tf": head + configMap('data = { new = "value" }') });
  const failed = await apply(stack);
  expect([failed.ok, actions(failed)]).toEqual([false, ["update kubernetes_config_map_v1.a"]]);
  // As in OpenTofu, state keeps the arguments and the private data that the provider answered with.
  const attributes = { ...before.attributes, data: { new: "value" } };
  expect(record(stack)).toEqual({ ...before, attributes, private: btoa("null") });
});

test("an object is not taken for gone when its provider's key now leads to another cluster", async () => {
  const hosts = `{ one = "${await cluster()}", two = "${await cluster()}" }`;
  const stack = await applied({
    "main.tf": `
      variable "key" { default = "one" }
      provider "kubernetes" {\n alias = "by"\n for_each = ${hosts}\n host = each.value\n}
      ${configMap("provider = kubernetes.by[var.key]")}`,
  });
  const result = await plan({ ...stack, mode: "destroy", refresh: false, variables: { key: "two" } });
  expect(told(result)).toEqual(["error: Provider may be acting somewhere else"]);
});

test("a plan signs in as terraform.applying says, also to refresh", async () => {
  const host = await cluster();
  const stack = await applied({ "main.tf": provider(`"${host}"`) + configMap() });
  write(stack, { "main.tf": provider(`terraform.applying ? "${await cluster()}" : "${host}"`) + configMap() });
  const result = await plan(stack);
  expect([told(result), actions(result)]).toEqual([[], []]);
});

test("an argument that only the schema calls sensitive is taken out of the provider's error", async () => {
  const secret = 'resource "kubernetes_secret_v1" "a" {\n metadata { name = "a" }\n data = { a = "hunter22" }\n}';
  const { report } = await apply(await initialised({ "main.tf": provider(`"${await cluster()}"`) + secret }));
  expect(report.causes[0].failure.diagnostics[0].summary).toMatch(/^cannot take .* \(sensitive value\) /);
});

test("a data source is not read from a cluster that the plan replaces, even when state holds nothing in it", async () => {
  const { port } = new URL(await cluster());
  const stack = await applied({
    "main.tf": `
      resource "random_integer" "cluster" {\n min = ${port}\n max = ${port}\n}
      ${provider('"http://127.0.0.1:${random_integer.cluster.result}"')}
      data "kubernetes_config_map_v1" "a" {\n metadata { name = "a" }\n}`,
  });
  const result = await plan({ ...stack, replace: ["random_integer.cluster"] });
  expect(actions(result).sort()).toEqual([
    "delete-then-create random_integer.cluster",
    "read data.kubernetes_config_map_v1.a",
  ]);
});

test("a data source is read at once where only a credential is not known until apply", async () => {
  const stack = await applied({
    "main.tf": `
      resource "terraform_data" "token" {}
      provider "kubernetes" {\n host = "${await cluster()}"\n token = terraform_data.token.id\n}
      data "kubernetes_config_map_v1" "a" {\n metadata { name = "a" }\n}`,
  });
  const result = await plan({ ...stack, replace: ["terraform_data.token"] });
  expect(actions(result)).toEqual(["delete-then-create terraform_data.token"]);
});

test("calls that retry together share the start of one process", async () => {
  const options = await initialised({ "main.tf": "" });
  await withEngine(openStack(toRequest(options)), {}, async ({ pool: { context } }) => {
    const connection = new ProviderClient(context, { module: [], source: BUILT_IN_PROVIDER }, objectValue([]), {
      objects: () => [],
    });
    const starting = connection.process();
    connection.forgetFailure();
    expect(connection.process()).toBe(starting);
    await starting;
  });
});
