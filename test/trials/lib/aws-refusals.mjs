// Deletions that the real AWS refuses while the object is in use, and that moto would let through.
import { filters, items, texts } from "./aws-inventory.mjs";

const inUse = (message) => ({ status: 400, code: "DependencyViolation", message });

const RULES = {
  async "ec2 DeleteSecurityGroup"({ GroupId }, list) {
    const otherGroups = (await list("DescribeSecurityGroups")).filter(
      (group) => texts(group, "groupId")[0] !== GroupId,
    );
    const users = [...(await occupants(list)), ...otherGroups];
    if (users.some((user) => texts(user, "groupId").includes(GroupId)))
      return inUse(`resource ${GroupId} has a dependent object`);
  },

  async "ec2 DeleteSubnet"({ SubnetId }, list) {
    if ((await occupants(list)).some((user) => texts(user, "subnetId").includes(SubnetId))) {
      return inUse(`The subnet '${SubnetId}' has dependencies and cannot be deleted.`);
    }
  },

  async "ec2 DeleteVpc"({ VpcId }, list) {
    const groups = (await list("DescribeSecurityGroups", { "vpc-id": VpcId })).filter(
      (group) => !group.includes("<groupName>default<"),
    );
    const gateways = await list("DescribeInternetGateways", { "attachment.vpc-id": VpcId });
    if (groups.length + gateways.length > 0) return inUse(`The vpc '${VpcId}' has dependencies and cannot be deleted.`);
  },

  async "iam DeletePolicy"({ PolicyArn }, _, call) {
    const entities = await call("iam", "ListEntitiesForPolicy", { PolicyArn }).catch(() => "");
    if (entities.includes("<member>"))
      return { status: 409, code: "DeleteConflict", message: "Cannot delete a policy attached to entities." };
  },
};

/** Everything that holds an address in a subnet. */
async function occupants(list) {
  const instances = (await list("DescribeInstances")).filter((item) => !item.includes("<name>terminated<"));
  const gateways = (await list("DescribeNatGateways")).filter((item) => !item.includes("<state>deleted<"));
  const interfaces = (await list("DescribeNetworkInterfaces")).filter(
    (item) => !/<instanceId>i-|<description>Interface for NAT/.test(item),
  );
  return [...instances, ...gateways, ...interfaces];
}

export function realRefusal(aws, { service, action, params, account, region }) {
  const call = (service, action, params) => aws.call(service, action, params, { account, region });
  const list = async (action, wanted = {}) => items(await call("ec2", action, filters(wanted)));
  return RULES[`${service} ${action}`]?.(params, list, call);
}
