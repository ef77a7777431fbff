import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execFileSync } from "node:child_process";
import pg from "pg";
import { beforeAll, expect, test } from "vitest";
import { newLockInfo } from "../../src/backends/lock.js";
import { freePort, servers } from "../support/servers.js";
import { tofu, tool } from "../support/tools.js";
import {
  asBlock,
  expectRoundTrip,
  openBackend,
  openStore,
  readError,
  stackOn,
  STAMP,
  STATE,
  unique,
  type Given,
} from "./direct.js";
import { testInterop } from "./interop.js";

const running = servers();
const PASSWORD = "it's a secret";
let port: number;
let certFile: string;

/** PostgreSQL does not run as root, which is who the tests are inside their namespace. */
const asUser = (program: string, args: string[]) => [
  "--user",
  "--map-user=65534",
  "--map-group=65534",
  tool(program, "postgresql"),
  ...args,
];

async function query(text: string) {
  const client = new pg.Client({ host: "127.0.0.1", port, user: "owner", password: PASSWORD, database: "postgres" });
  await client.connect();
  return client.query(text).finally(() => client.end());
}

beforeAll(async () => {
  const { dir } = running;
  const [data, passwordFile] = [join(dir, "data"), join(dir, "password")];
  const tls = running.certificate();
  mkdirSync(data, { mode: 0o700 });
  writeFileSync(passwordFile, PASSWORD);
  const setUp = [
    "-D",
    data,
    "-U",
    "owner",
    "-A",
    "scram-sha-256",
    "--pwfile",
    passwordFile,
    "-E",
    "UTF8",
    "--no-sync",
    "--no-locale",
  ];
  execFileSync("unshare", asUser("initdb", setUp), { cwd: dir, stdio: "pipe" });
  [port, certFile] = [await freePort(), tls.certFile];
  const flags = [
    "-h",
    "127.0.0.1",
    "--track-commit-timestamp=on",
    "-p",
    `${port}`,
    "-k",
    "",
    "-F",
    "-l",
    `--ssl_cert_file=${certFile}`,
    `--ssl_key_file=${tls.keyFile}`,
  ];
  await running.start("unshare", asUser("postgres", ["-D", data, ...flags]), () => query("SELECT 1"), {
    killSignal: "SIGQUIT",
  });
});

const url = (rest = "postgres") => `postgres://owner:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/${rest}`;
const place = (settings: Given = {}, env = {}) => ({
  type: "pg",
  settings: { conn_str: url(), schema_name: `Odd ${unique()}`, ...settings },
  env,
});

testInterop(() => asBlock(place()), { forceUnlock: false });

test("a lock taken before there is a row keeps OpenTofu out, and frees the other workspaces once there is one", async () => {
  const where = place();
  const stack = stackOn(where);
  await stack.tofu("init");
  const backend = await openBackend(where);
  const store = await backend.store("default");
  await store.lock(newLockInfo("apply"));
  expect((await stack.run(tofu, "plan")).output).toContain("locked for workspace creation");
  await store.write(STATE, STAMP);
  expect(await (await backend.store("other")).lock(newLockInfo("apply"))).toEqual({ kind: "locked" });
});

test("the lock is lost with its connection, and no write follows until it is taken again", async () => {
  const store = await openStore(place({ conn_str: url("postgres?application_name=doomed") }));
  await store.lock(newLockInfo("apply"));
  await query("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'doomed'");
  await expect.poll(() => store.holdsLock()).toBe(false);
  await expect(store.write(STATE, STAMP)).rejects.toThrow("has ended");
  expect(await store.lock(newLockInfo("apply"))).toEqual({ kind: "locked" });
  await store.write(STATE, STAMP);
});

test("every way to give the connection names the same state", async () => {
  const env = { PGHOST: "127.0.0.1", PGPORT: `${port}`, PGUSER: "owner", PGPASSWORD: PASSWORD, PGDATABASE: "postgres" };
  const ways = [
    place({ conn_str: url(`postgres?sslmode=verify-full&sslrootcert=${certFile}&search_path=a,b`) }),
    place({
      conn_str: `host=127.0.0.1 port = ${port} user=owner password='it\\'s a secret' dbname=postgres sslmode=disable`,
    }),
    place({ conn_str: null }, env),
  ];
  for (const way of ways) {
    const store = await openStore(way);
    await expectRoundTrip(store);
    expect(store.location).toBe(`postgres://127.0.0.1:${port}/postgres/${way.settings.schema_name}.states/default`);
  }
});

test.each([
  [() => ({ conn_str: url("absent") }), "does not exist"],
  [() => ({ skip_table_creation: true, skip_index_creation: true }), "does not exist"],
  [() => ({ conn_str: url().replace("secret", "secret2") }), "authentication failed"],
  [() => ({ conn_str: url("postgres?sslmode=verify-full") }), "self-signed"],
  [() => ({ conn_str: "password='a secret" }), "must be a postgres:// URL"],
])("a read that fails is not an empty state (%#)", async (settings, expected) => {
  const error = await readError(place(settings()));
  expect(error).toContain(expected);
  expect(error).not.toContain("secret");
});
