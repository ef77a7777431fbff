// A new name replaces a security group that an interface holds. The names allow both to exist, so the new one is
// made first, the interface moves to it, and the old one goes last.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, build, runUnrefused } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);

  succeeded(await runUnrefused(t, aws, "DeleteSecurityGroup", ["apply", "-auto-approve", "-var=group_name=frontend"]));

  await assertLeft(t, aws, Object.keys(ids));
  const now = Object.fromEntries(t.objects().map(({ type, attributes }) => [type, attributes]));
  assert.equal(now.aws_security_group.name, "frontend", "the group was not replaced");
  assert.equal(now.aws_network_interface.id, ids["aws_network_interface.app"], "the interface was replaced");
  assert.deepEqual(
    now.aws_network_interface.security_groups,
    [now.aws_security_group.id],
    "the interface lacks the new group",
  );
}
