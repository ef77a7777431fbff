// A group that is not in state has a rule that names ours. The provider keeps retrying, and when it is stopped it reports
// success. Ours stays in state, and the run ends soon after -retry-for and names the other group.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { texts } from "../../lib/aws-inventory.mjs";
import { assertLeft, assertNamed, build, stopped } from "../../lib/aws-checks.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);
  const [other] = texts(
    await aws.call("ec2", "CreateSecurityGroup", { GroupName: "theirs", GroupDescription: "theirs" }),
    "groupId",
  );
  const rule = {
    "IpPermissions.1.IpProtocol": "-1",
    "IpPermissions.1.Groups.1.GroupId": ids["aws_security_group.app"],
  };
  await aws.call("ec2", "AuthorizeSecurityGroupIngress", { GroupId: other, ...rule });

  const result = await t.subject(["destroy", "-auto-approve"], { own: ["-retry-for=3s"], timeout: 60 });

  assert.ok(!result.timedOut, "still waiting for the provider after 60 s");
  await assertLeft(t, aws, ["aws_security_group.app"], { foreign: [other] });
  assertNamed(stopped(result).output, [other, "DependencyViolation"]);
}
