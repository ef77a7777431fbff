// Control: the program on trial builds, and the server never changes. Each later run is a fresh checkout with another home,
// job number and password. One database is dropped by hand, and apply makes it again; both are, and destroy finishes.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { APPLY, DESTROY, addresses, same } from "../../lib/local.mjs";
import { assertListedAsGone } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { startPostgresql } from "../../lib/postgresql.mjs";

export default async function (t) {
  const [server] = await startPostgresql(t, ["127.0.0.2"], 15432);
  async function job(number, password, args) {
    const HOME = join(t.root, `home-${number}`);
    mkdirSync(HOME);
    const machine = {
      HOME,
      HOSTNAME: `runner-${number}`,
      USER: `ci${number}`,
      PATH: `${process.env.PATH}:${HOME}`,
      GITHUB_RUN_ID: `${number}`,
    };
    Object.assign(t.env, machine, { PGHOST: "127.0.0.2", PGPASSWORD: password });
    t.remove(".terraform");
    await t.builder(["init"]);
    return succeeded(await t.subject(args));
  }
  await job(1, "first-password", APPLY);

  await server.sql("DROP DATABASE orders");
  await job(2, "second-password", APPLY);
  same(await server.databases(), ["billing", "orders"], "alive");

  await server.sql("DROP DATABASE orders; DROP DATABASE billing;");
  const built = addresses(t);
  await assertListedAsGone(t, await job(3, "second-password", DESTROY), ...built);
  same(addresses(t), [], "state holds");
}
