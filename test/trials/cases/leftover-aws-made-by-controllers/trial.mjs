// A cluster's controllers left a load balancer, a security group and an interface, tagged for that cluster, and they block the
// network. One `destroy -sweep` deletes them and the whole stack. The same three of a cluster with a longer name stay.
import { startAws } from "../../lib/aws.mjs";
import { addresses, build } from "../../lib/aws-checks.mjs";
import { same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { aliveIds, assertAlive, outOfBand } from "../../lib/aws-leftovers.mjs";
import { assertMentions, destroyAndSweep } from "../../lib/leftovers.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const make = outOfBand(aws);
  async function controllersOf(cluster, vpc, subnets) {
    const tags = { [`kubernetes.io/cluster/${cluster}`]: "owned" };
    const group = await make.securityGroup(vpc, `k8s-traffic-${cluster}`, tags);
    const name = `k8s-${cluster}-web`;
    return [
      group,
      await make.networkInterface(subnets[0], tags),
      [await make.loadBalancer(name, subnets, group, tags), name],
    ];
  }
  const vpc = await make.vpc("10.1.0.0/16");
  await controllersOf("shop-2", vpc, [await make.subnet(vpc, "10.1.1.0/24"), await make.subnet(vpc, "10.1.2.0/24")]);
  const neighbours = await aliveIds(aws);
  const ids = await build(t, aws);
  const left = await controllersOf("shop", ids["aws_vpc.main"], [
    ids['aws_subnet.nodes["a"]'],
    ids['aws_subnet.nodes["b"]'],
  ]);

  const { output } = succeeded(await destroyAndSweep(t, "-retry-for=30s"));

  await assertAlive(aws, neighbours, "after the sweep");
  same(addresses(t), [], "in state");
  assertMentions(output, left, "destroy -sweep");
}
