// PostgreSQL on loopback. The superuser "owner" needs no password, and neither does any role that may log in.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort, startDaemon } from "./daemon.mjs";
import { toolsDir } from "./tools.mjs";
import { SetupError } from "./trial.mjs";

const program = (name) => join(toolsDir, "postgresql/bin", name);

/** PostgreSQL does not run as root, which is who the trials are inside their namespace. */
const asUser = (name, args) => ["--user", "--map-user=65534", "--map-group=65534", program(name), ...args];

/**
 * Starts one server for each host (127.0.0.x), all on the same port, and returns their handles:
 * - `databases()`, `roles()`: the names of those that a new server does not have, sorted.
 * - `sql(text, database)`: runs statements out of band, and gives the rows as strings, with "|" between columns.
 * - `session(text, database)`: runs statements and stays connected. Gives `{ close() }`.
 * - `stop()`: ends the server.
 */
export async function startPostgresql(t, hosts, port) {
  const servers = [];
  for (const host of hosts) servers.push(await startServer(t, host, String(port)));
  return servers;
}

async function startServer(t, host, port) {
  const data = join(t.root, `postgresql-${host}`);
  mkdirSync(data, { mode: 0o700 });
  const setUp = ["-D", data, "-U", "owner", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale"];
  execFileSync("unshare", asUser("initdb", setUp), { cwd: t.root, stdio: "pipe" });
  appendFileSync(join(data, "pg_hba.conf"), "host all all 127.0.0.0/8 trust\n");

  const env = { PATH: t.env.PATH, HOME: t.env.HOME };
  const signIn = (database) => [
    "-XqAt",
    "-v",
    "ON_ERROR_STOP=1",
    "-h",
    host,
    "-p",
    port,
    "-U",
    "owner",
    "-d",
    database,
  ];

  async function sql(text, database = "postgres") {
    const running = promisify(execFile)(program("psql"), signIn(database), { env });
    running.child.stdin.on("error", () => {}).end(text);
    try {
      return (await running).stdout.split("\n").filter(Boolean);
    } catch (error) {
      throw new SetupError(`psql: ${error.stderr || error.message}`.replace(/\s+/g, " "));
    }
  }

  async function session(text = "", database = "postgres") {
    const child = spawn(program("psql"), [...signIn(database), "-o", "/dev/null"], {
      env,
      stdio: ["pipe", "pipe", "ignore"],
    });
    const ended = once(child, "exit");
    const close = async () => void (child.kill(), await ended);
    t.defer(close);
    child.stdin.on("error", () => {}).write(`${text};\n\\echo ready\n`);
    const ready = await Promise.race([once(child.stdout, "data").then(() => true), ended.then(() => false)]);
    if (!ready) throw new SetupError(`psql: no session on ${database}`);
    return { close };
  }

  const databases = () =>
    sql("SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres' ORDER BY 1");
  const roles = () => sql("SELECT rolname FROM pg_roles WHERE rolname !~ '^pg_' AND rolname <> 'owner' ORDER BY 1");

  const flags = [
    "-D",
    data,
    "-h",
    host,
    "-p",
    port,
    "-k",
    "",
    "-F",
    "-c",
    "shared_memory_type=mmap",
    "-c",
    "dynamic_shared_memory_type=mmap",
  ];
  const stop = await startDaemon(t, "unshare", asUser("postgres", flags), { ready: databases });
  return { databases, roles, sql, session, stop };
}

/** Starts one server, and points every `postgresql` provider at it through the environment. */
export async function useOneServer(t) {
  const port = await freePort();
  const [server] = await startPostgresql(t, ["127.0.0.1"], port);
  Object.assign(t.env, { PGHOST: "127.0.0.1", PGPORT: `${port}`, PGUSER: "owner", PGSSLMODE: "disable" });
  return server;
}
