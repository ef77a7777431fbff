// State says to skip a database's final snapshot, and today's config says not to, but gives it no name. Destroy stops
// and gives both reasons. With a name and -unprotect, the protection is lifted and the snapshot is still taken.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, assertNamed, assertNothingChanged, stopped } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const rds = (action, params) => aws.call("rds", action, { Version: "2014-10-31", ...params });
  const login = { MasterUsername: "admin", MasterUserPassword: "not-a-secret" };
  await rds("CreateDBCluster", {
    DBClusterIdentifier: "main",
    Engine: "aurora-postgresql",
    DeletionProtection: true,
    ...login,
  });
  // An import records skip_final_snapshot = true, and spares the provider's long wait after a create.
  await t.builder(["init"]);
  await t.builder(["import", "aws_rds_cluster.main", "main"]);

  const result = await t.subject(["destroy", "-auto-approve"]);
  assertNothingChanged(aws);
  assertNamed(stopped(result).output, ["deletion protection", "final snapshot"]);

  succeeded(
    await t.subject(["destroy", "-auto-approve", "-var=snapshot=last"], { own: ["-unprotect=aws_rds_cluster.main"] }),
  );
  await assertLeft(t, aws, []);
  assert.match(await rds("DescribeDBClusterSnapshots"), /<DBClusterSnapshotIdentifier>last</);
}
