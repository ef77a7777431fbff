// A load balancer controller left a security group in the VPC. The provider retries the refused delete by itself for
// minutes, and this type has no timeouts. The run still ends soon after -retry-for, names the group, and leaves it alone.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { texts } from "../../lib/aws-inventory.mjs";
import { assertLeft, assertNamed, assertSurvivorsNamed, build, runForReport, stopped } from "../../lib/aws-checks.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);
  const made = await aws.call("ec2", "CreateSecurityGroup", {
    VpcId: ids["aws_vpc.main"],
    GroupName: "k8s-elb",
    GroupDescription: "left by a cluster",
  });

  const result = await runForReport(t, aws, ["destroy", "-auto-approve"], { own: ["-retry-for=5s"], timeout: 90 });

  assert.ok(!result.timedOut, "still waiting for the provider after 90 s");
  await assertLeft(t, aws, ["aws_vpc.main"], { foreign: texts(made, "groupId") });
  assertSurvivorsNamed(t, stopped(result));
  // AWS does not say what blocks a VPC, so the engine has to look for it.
  assertNamed(result.output, texts(made, "groupId"));
}
