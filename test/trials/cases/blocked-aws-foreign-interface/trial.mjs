// A cluster left an interface in one subnet. It is not in state, so it is never touched. All else that can go does,
// the report names both survivors and the interface, and a second run finishes once the interface is gone.
import { startAws } from "../../lib/aws.mjs";
import { texts } from "../../lib/aws-inventory.mjs";
import { assertLeft, assertNamed, assertSurvivorsNamed, build, runForReport, stopped } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);
  const made = await aws.call("ec2", "CreateNetworkInterface", {
    SubnetId: ids["aws_subnet.nodes"],
    Description: "left by a cluster",
  });
  const [stray] = texts(made, "networkInterfaceId");

  const result = stopped(
    await runForReport(t, aws, ["destroy", "-auto-approve"], { own: ["-retry-for=5s"], timeout: 120 }),
  );
  await assertLeft(t, aws, ["aws_subnet.nodes", "aws_vpc.main"], { foreign: [stray] });
  assertSurvivorsNamed(t, result);
  assertNamed(result.output, [stray]);

  await aws.call("ec2", "DeleteNetworkInterface", { NetworkInterfaceId: stray });
  succeeded(await t.subject(["destroy", "-auto-approve"]));
  await assertLeft(t, aws, []);
}
