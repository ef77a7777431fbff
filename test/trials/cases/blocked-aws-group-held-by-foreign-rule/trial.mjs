// A group that is not in state has a rule that names ours. The provider keeps retrying, and when it is stopped it reports
// success. Ours stays in state, and the run ends soon after -retry-for and names the other group.
// It also names an instance in the group, and a role to which someone attached our policy.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { texts } from "../../lib/aws-inventory.mjs";
import { TRUST, assertLeft, assertNamed, build, stopped } from "../../lib/aws-checks.mjs";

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
  const launch = {
    ImageId: "ami-12345678",
    MinCount: 1,
    MaxCount: 1,
    "SecurityGroupId.1": ids["aws_security_group.app"],
  };
  const [instance] = texts(await aws.call("ec2", "RunInstances", launch), "instanceId");
  const role = "their-role";
  await aws.call("iam", "CreateRole", { RoleName: role, AssumeRolePolicyDocument: TRUST });
  await aws.call("iam", "AttachRolePolicy", { RoleName: role, PolicyArn: ids["aws_iam_policy.read"] });

  const result = await t.subject(["destroy", "-auto-approve"], { own: ["-retry-for=3s"], timeout: 60 });

  assert.ok(!result.timedOut, "still waiting for the provider after 60 s");
  await assertLeft(t, aws, Object.keys(ids), { foreign: [other, instance, role] });
  assertNamed(stopped(result).output, [other, instance, role, "DependencyViolation"]);
}
