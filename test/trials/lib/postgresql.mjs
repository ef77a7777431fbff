// PostgreSQL on loopback. The user "owner" needs no password.
import { execFileSync } from "node:child_process";
import { appendFileSync, chmodSync, chownSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import pg from "pg";
import { startDaemon } from "./daemon.mjs";
import { cliConfig } from "./tools.mjs";

const NOBODY = 65534;

/** Starts one server for each host, and returns their handles, each with `databases()` and `stop()`. */
export async function startPostgresql(t, hosts, port) {
  const dir = mkdtempSync("/tmp/trial-postgresql-");
  t.defer(() => rmSync(dir, { recursive: true, force: true }));
  // PostgreSQL does not run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  const prefix = realpathSync(join(dirname(cliConfig), "postgresql"));
  chmodSync(dir, 0o755);

  const servers = [];
  for (const host of hosts) {
    const data = join(dir, host);
    mkdirSync(data, { mode: 0o700 });
    if (user.uid) chownSync(data, NOBODY, NOBODY);
    const setUp = ["-D", data, "-U", "owner", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale"];
    execFileSync(join(prefix, "bin/initdb"), setUp, { ...user, cwd: dir, stdio: "pipe" });
    appendFileSync(join(data, "pg_hba.conf"), "host all all 127.0.0.0/8 trust\n");
    async function databases() {
      const client = new pg.Client({ host, port, user: "owner", database: "postgres" });
      await client.connect();
      const own = "SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres' ORDER BY 1";
      return (await client.query(own).finally(() => client.end())).rows.map(({ datname }) => datname);
    }
    const flags = ["-D", data, "-h", host, "-p", port, "-k", "", "-F"];
    const stop = await startDaemon(t, join(prefix, "bin/postgres"), flags, { ready: databases, user });
    servers.push({ databases, stop });
  }
  return servers;
}
