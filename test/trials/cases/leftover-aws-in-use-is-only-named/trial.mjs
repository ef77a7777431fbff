// The stack's VPC holds an idle interface, a running instance, and a security group that a cluster outside the stack claims.
// `destroy -sweep` deletes the interface and its subnet, only names the other two, and exits 1. With their tag typed, all goes.
import { startAws } from "../../lib/aws.mjs";
import { addresses, build } from "../../lib/aws-checks.mjs";
import { same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { assertAlive, outOfBand } from "../../lib/aws-leftovers.mjs";
import { assertMentions, destroyAndSweep, exited } from "../../lib/leftovers.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);
  const make = outOfBand(aws);
  const [vpc, busy] = [ids["aws_vpc.main"], ids['aws_subnet.app["busy"]']];
  await make.networkInterface(ids['aws_subnet.app["idle"]']);
  const instance = await make.instance(busy, { purpose: "debugging" });
  const group = await make.securityGroup(vpc, "k8s-traffic-other", {
    "kubernetes.io/cluster/other": "owned",
    purpose: "debugging",
  });

  const { output } = exited(await destroyAndSweep(t, "-retry-for=5s"), 1, "destroy -sweep");
  await assertAlive(aws, [vpc, busy, instance, group], "after a sweep with no tag");
  same(addresses(t), ['aws_subnet.app["busy"]', "aws_vpc.main"], "in state");
  assertMentions(output, [instance, group], "destroy -sweep");

  succeeded(await destroyAndSweep(t, "-tag=purpose=debugging", "-retry-for=30s"));
  await assertAlive(aws, [], "after a sweep with the tag");
  same(addresses(t), [], "in state");
}
