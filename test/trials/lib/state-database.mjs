// PostgreSQL on loopback, for the `pg` backend.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort, startDaemon } from "./daemon.mjs";
import { toolsDir } from "./tools.mjs";

const run = promisify(execFile);
const program = (name) => join(toolsDir, "postgresql", "bin", name);
/** PostgreSQL will not run as root, so it gets a user namespace in which it is not. */
const unprivileged = (name, ...args) => [
  "unshare",
  ["--user", "--map-user=1000", "--map-group=1000", program(name), ...args],
];

/** Points `t.env` at a fresh database. Returns `sql(text)`, which gives the rows as text. */
export async function startStateDatabase(t) {
  const [data, port] = [join(t.root, "database"), String(await freePort())];
  await run(...unprivileged("initdb", "--no-sync", "--auth=trust", "--username=ci", data));
  const url = `postgres://ci@127.0.0.1:${port}/postgres?sslmode=disable`;
  const sql = async (text) => (await run(program("psql"), ["--no-psqlrc", "-At", "-c", text, url])).stdout.trim();
  await startDaemon(t, ...unprivileged("postgres", "-D", data, "-h", "127.0.0.1", "-p", port, "-k", "", "-F"), {
    ready: () => sql("SELECT 1"),
  });
  t.env.PG_CONN_STR = url;
  return sql;
}
