// A security group is removed together with its use on an interface. The update goes first, and the interface is kept.
import assert from "node:assert/strict";
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, build, runUnrefused } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);

  succeeded(await runUnrefused(t, aws, "DeleteSecurityGroup", ["apply", "-auto-approve", '-var=groups=["web"]']));

  await assertLeft(t, aws, [
    "aws_vpc.main",
    "aws_subnet.app",
    'aws_security_group.app["web"]',
    "aws_network_interface.app",
  ]);
  assert.ok(
    t.objects().every(({ address, attributes }) => attributes.id === ids[address]),
    "something was replaced",
  );
}
