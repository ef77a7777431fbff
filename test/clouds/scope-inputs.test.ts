// Which inputs say where a provider acts, and which objects are witnesses.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tmpdir } from "node:os";
import { afterAll, expect, test } from "vitest";
import { readInputs } from "../../src/clients/scope/inputs.js";
import { Digests, recordOfInputs } from "../../src/clients/scope/record.js";
import { hasWitness } from "../../src/clients/scope/witness.js";
import { roleOf } from "../../src/clouds/rules/settings.js";
import { variableNames } from "../../src/providers/plugin/variable-names.js";
import { valueFromJson } from "../../src/values/json.js";
import { fromPlain, toPlain } from "../../src/values/plain.js";
import { blockSchema, coerceToSchema } from "../../src/values/schema.js";
import { STRING } from "../../src/values/types.js";
import { nullValue } from "../../src/values/value.js";

const dir = mkdtempSync(join(tmpdir(), "scope-inputs-"));
afterAll(() => rmSync(dir, { recursive: true, force: true }));

const { signal } = new AbortController();
const optional = { type: STRING, optional: true };
const schemaOf = (...names: string[]) =>
  blockSchema({ attributes: Object.fromEntries(names.map((name) => [name, optional])) });
const SETTINGS = schemaOf("host", "url", "region", "password", "config_file", "config_path", "config_context");

function inputsOf(provider: string, settings: object, env = {}, inBinary = "") {
  const context = { dir, env: { HOME: dir, ...env }, catalog: { variableNames: async () => inBinary } };
  return readInputs(context, `example.com/a/${provider}`, SETTINGS, coerceToSchema(fromPlain(settings), SETTINGS));
}

const placesOf = async (...given: Parameters<typeof inputsOf>) =>
  Object.fromEntries([...(await inputsOf(...given)).places].map(([name, { text }]) => [name, text]));

test.each(
  Object.entries({
    place:
      "host token_url key_vault_account username sandbox assume_role.role_arn endpoints.logs KEYCLOAK_REALM cluster_ca_certificate",
    credential:
      "password api_key client_certificate exec.args ACTIONS_ID_TOKEN_REQUEST_URL AWS_ACCESS_KEY_ID private_key_path",
    manner:
      "default_tags.tags ignore_annotations connect_timeout max_retries sslmode https_proxy assume_role.session_name features",
  }),
)("these names have the role %s", (role, names) => {
  expect(names.split(" ").filter((name) => roleOf(name) !== role)).toEqual([]);
});

test("a variable counts when the binary names it, or its prefix, unless every machine has one", async () => {
  const binary = join(dir, "binary");
  // The second name lies across two of the pieces that are read.
  writeFileSync(binary, `${"\0HOSTNAMEGITHUB_RUN_IDVERSION\0XY_\0".padEnd(2 ** 19 - 6, "x")}ACME_HTTP_TARGETy`);
  const location = {
    kind: "executable",
    source: "acme",
    path: binary,
    cacheKey: "one",
    verify: async () => {},
  } as const;
  const names = await variableNames(location, dir, signal);
  rmSync(binary);
  expect(await variableNames(location, dir, signal)).toBe(names);

  const unread = { HOSTNAME: "a", GITHUB_RUN_ID: "1", VERSION: "2", DOCKER_HOST: "b", ACME_OTHER: "c" };
  const places = await placesOf(
    "acme",
    {},
    { ...unread, ACME_HTTP_TARGET: "t", XY_REGION: "r", ACME_HOST: "h" },
    names,
  );
  expect(Object.keys(places).sort()).toEqual(["ACME_HTTP_TARGET", "host", "region"]);
});

test("a variable of a library in the binary counts only as a credential does", async () => {
  const env = { AWS_REGION_NAME: "a", SOME_SWITCH: "b", NO_COLOR: "1", DD_SITE: "c" };
  const { places, credentials } = await inputsOf("acme", {}, env, Object.keys(env).join("\n"));
  expect([...places.keys()]).toEqual(["DD_SITE"]);
  expect(credentials?.match(/[A-Z_]+/g)).toEqual(["AWS_REGION_NAME", "SOME_SWITCH"]);
});

test("a file counts by its text, wherever it lies", async () => {
  for (const [name, text] of Object.entries({ a: "one", b: "one", c: "two" })) writeFileSync(join(dir, name), text);
  const [a, b, c] = await Promise.all(["a", "~/b", "c"].map((path) => placesOf("acme", { config_file: path })));
  expect(a).toEqual(b);
  expect(a).not.toEqual(c);
});

test("of a kubeconfig only the selected server counts as the place", async () => {
  const write = (current: string, token: string) =>
    writeFileSync(
      join(dir, "kubeconfig"),
      `current-context: ${current}\r\nusers: [{ name: me, user: { token: ${token} } }]\r\n` +
        "contexts: [{ name: a, context: { cluster: a, user: me } }, { name: b, context: { cluster: b, user: me } }]\r\n" +
        "clusters: [{ name: a, cluster: { server: 'https://a' } }, { name: b, cluster: { server: 'https://b' } }]\r\n",
    );
  write("a", "one");
  const before = await inputsOf("kubernetes", { config_path: "kubeconfig" });
  write("b", "two");
  const pinned = await inputsOf("kubernetes", { config_context: "a" }, { KUBE_CONFIG_PATH: "kubeconfig" });
  expect(pinned.places).toEqual(before.places);
  expect(pinned.credentials).not.toEqual(before.credentials);
  expect(await placesOf("kubernetes", { config_path: "kubeconfig" })).toEqual({ kubeconfig: '["https://b "]' });
});

test("a password in a URL is a credential, and all that may be secret gets the slow hash", async () => {
  const [a, b] = await Promise.all(
    ["one", "two"].map((word) => inputsOf("acme", { host: "db", url: `pg://me:${word}@db/x` })),
  );
  expect([a.places, a.credentials === b.credentials]).toEqual([b.places, false]);
  expect(await recordOfInputs(new Digests(), "salt", a)).toEqual({
    salt: "salt",
    inputs: { host: expect.stringMatching(/^sha256:\w{12}$/), url: expect.stringMatching(/^scrypt:\w{5}$/) },
    credentials: expect.stringMatching(/^scrypt:\w{5}$/),
  });
});

const UUID = "7d444840-9dc0-41d1-b245-5ffdce74fad2";
const computed = { type: STRING, computed: true };
const block = blockSchema({ attributes: { name: optional, id: computed, created_at: computed, owner_id: computed } });
type Fields = Record<string, string>;
const READS = {
  "found by id": (asked: Fields, live: Fields) => (asked.id === live.id ? live : null),
  "found by name": (_: Fields, live: Fields) => live,
  "handed back unread": (asked: Fields) => asked,
};

test.each<[string, Fields, keyof typeof READS, boolean]>([
  ["a UUID", { id: UUID }, "found by id", true],
  ["a UUID", { id: UUID }, "found by name", true],
  ["a UUID", { id: UUID }, "handed back unread", false],
  ["a UUID of no version", { id: UUID.replace("-41d1", "-f1d1") }, "found by id", true],
  ["a UUID that is made from a name", { id: UUID.replace("-41d1", "-51d1") }, "found by id", false],
  ["a time to the millisecond", { id: "a", created_at: "2026-01-02T03:04:05.678Z" }, "found by name", true],
  ["a time to the second", { id: "a", created_at: "2026-01-02T03:04:05.000Z" }, "found by name", false],
  ["a name", { id: "orders", name: "orders" }, "found by id", false],
  ["a name that looks made up", { id: UUID, name: UUID }, "found by id", false],
  ["a name in base64", { id: btoa("orders-2026-01-02-a"), name: "orders-2026-01-02-a" }, "found by id", false],
  ["a hash", { id: "a1".repeat(20) }, "found by id", false],
  ["a small number", { id: "17" }, "found by id", false],
  ["another object's id", { id: "a", owner_id: UUID }, "found by name", false],
])("whether %s is a witness: %j, %s", async (_, live, how, expected) => {
  const answer = async (data: unknown) => ({
    value: data ? valueFromJson(JSON.stringify(data), block.type) : nullValue(),
    diagnostics: [],
  });
  const provider = {
    source: "example.com/a/acme",
    schema: { resource: () => ({ version: 0, block }) },
    upgrade: () => answer(live),
    read: (_: string, { value }) => answer(READS[how](toPlain(value), live)),
  };
  const object = {
    address: { mode: "managed", type: "acme_thing" },
    schemaVersion: 0,
    attributes: JSON.stringify(live),
    sensitivePaths: [],
  };
  expect(await hasWitness(provider, [object], signal)).toBe(expected);
});
