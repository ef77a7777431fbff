// PostgreSQL on loopback. The user "owner" needs no password.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { startDaemon } from "./daemon.mjs";
import { toolsDir } from "./tools.mjs";

/** PostgreSQL does not run as root, which is who the tests are inside their namespace. */
const asUser = (program, args) => [
  "--user",
  "--map-user=65534",
  "--map-group=65534",
  join(toolsDir, "postgresql/bin", program),
  ...args,
];

/** Starts one server for each host, and returns their handles, each with `databases()` and `stop()`. */
export async function startPostgresql(t, hosts, port) {
  const servers = [];
  for (const host of hosts) {
    const data = join(t.root, `postgresql-${host}`);
    mkdirSync(data, { mode: 0o700 });
    const setUp = ["-D", data, "-U", "owner", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale"];
    execFileSync("unshare", asUser("initdb", setUp), { cwd: t.root, stdio: "pipe" });
    appendFileSync(join(data, "pg_hba.conf"), "host all all 127.0.0.0/8 trust\n");
    async function databases() {
      const client = new pg.Client({ host, port, user: "owner", database: "postgres" });
      await client.connect();
      const own = "SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres' ORDER BY 1";
      return (await client.query(own).finally(() => client.end())).rows.map(({ datname }) => datname);
    }
    const flags = ["-D", data, "-h", host, "-p", port, "-k", "", "-F"];
    const stop = await startDaemon(t, "unshare", asUser("postgres", flags), { ready: databases });
    servers.push({ databases, stop });
  }
  return servers;
}
