// A database provider is configured from the server's resource. When the server is replaced, its contents leave the old
// one and are made in the new one. When it refuses connections, they are dropped only by the destroy that deletes it.
import { createHash } from "node:crypto";
import { startAws } from "../../lib/aws.mjs";
import { texts } from "../../lib/aws-inventory.mjs";
import { freePort } from "../../lib/daemon.mjs";
import { assertNames } from "../../lib/disk.mjs";
import { APPLY, DESTROY, addresses, build, refused, same } from "../../lib/local.mjs";
import { startPostgresql } from "../../lib/postgresql.mjs";
import { succeeded } from "../../lib/trial.mjs";

const QUICK = { own: ["-retry-for=0s"] };
const hostOf = (text) => `127.0.0.${1 + parseInt(createHash("sha1").update(text).digest("hex")[0], 16)}`;

export default async function (t) {
  const aws = await startAws(t);
  const port = (t.env.TF_VAR_port = `${await freePort()}`);
  const [first, second] = await startPostgresql(t, ["first", "second"].map(hostOf), port);
  await build(t);

  succeeded(await t.subject([...APPLY, "-var=generation=second"]));
  same([await first.databases(), await second.databases()], [[], ["app"]], "the databases of both servers");

  await second.stop();
  refused(await t.subject([...DESTROY, "-target=postgresql_database.app"], QUICK), "destroying the contents alone");
  same(addresses(t).length, 3, "objects in state");
  assertNames(succeeded(await t.subject(DESTROY, QUICK)), "postgresql_database.app", "postgresql_role.app");
  const servers = texts(
    await aws.rest("redshift", "GET", "/?Action=DescribeClusters&Version=2012-12-01"),
    "ClusterIdentifier",
  );
  same([servers, addresses(t)], [[], []], "alive and in state");
}
