// Where moto's answers differ from the real ones. Each mend is a hook, run after a case's own.
import { texts } from "./aws-inventory.mjs";

export const mends = (aws) => [
  // It keeps a deleted NAT gateway's interface, which would hold the subnet for ever.
  async ({ action, params, account, region }, forward) => {
    if (action !== "DeleteNatGateway") return;
    const where = { account, region };
    const gateway = await aws.call("ec2", "DescribeNatGateways", { "NatGatewayId.1": params.NatGatewayId }, where);
    await forward();
    for (const id of texts(gateway, "networkInterfaceId"))
      await aws.call("ec2", "DeleteNetworkInterface", { NetworkInterfaceId: id }, where);
  },

  // It reports a missing network ACL with a route table's error code.
  async ({ action }, forward) => {
    if (action !== "DescribeNetworkAcls") return;
    if (String((await forward()).body).includes("InvalidRouteTableID.NotFound"))
      return { code: "InvalidNetworkAclID.NotFound" };
  },

  // It leaves out the statuses of a Redshift cluster that the provider waits for.
  async ({ service, action }, forward) => {
    if (service !== "redshift" || action !== "DescribeClusters") return;
    const response = await forward();
    const statuses =
      "<ClusterAvailabilityStatus>Available</ClusterAvailabilityStatus><MultiAZ>Disabled</MultiAZ>" +
      "<AvailabilityZoneRelocationStatus>disabled</AvailabilityZoneRelocationStatus>";
    response.body = Buffer.from(String(response.body).replaceAll("</ClusterStatus>", `$&${statuses}`));
    response.headers["content-length"] = response.body.length;
  },
];
