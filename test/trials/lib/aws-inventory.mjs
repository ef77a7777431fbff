// Asks the local AWS what is alive, leaving out what every account and VPC is born with.

/** The text of every `<name>` element. */
export const texts = (xml, name) =>
  [...xml.matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, "g"))].map((match) => match[1]);

/** The outermost `<item>` elements of an EC2 response. */
export function items(xml) {
  const found = [];
  let depth = 0;
  let start;
  for (const tag of xml.matchAll(/<(\/?)item>/g)) {
    if (!tag[1] && depth++ === 0) start = tag.index;
    if (tag[1] && --depth === 0) found.push(xml.slice(start, tag.index));
  }
  return found;
}

/** EC2 `Filter.N` parameters from `{ name: value }`. */
export const filters = (wanted) =>
  Object.fromEntries(
    Object.entries(wanted).flatMap(([name, value], i) => [
      [`Filter.${i + 1}.Name`, name],
      [`Filter.${i + 1}.Value.1`, value],
    ]),
  );

const ec2 =
  (action, idName, ignored = /^$/) =>
  async (aws, where) =>
    items(await aws.call("ec2", action, {}, where))
      .filter((item) => !ignored.test(item))
      .flatMap((item) => texts(item, idName).slice(0, 1));
const query = (service, action, idName, params) => async (aws, where) =>
  texts(await aws.call(service, action, params, where), idName);
const json = (service, action, pick) => async (aws, where) =>
  pick(JSON.parse(await aws.call(service, action, {}, where))) ?? [];

const LISTERS = {
  aws_vpc: ec2("DescribeVpcs", "vpcId", /<isDefault>true/),
  aws_subnet: ec2("DescribeSubnets", "subnetId", /<defaultForAz>true/),
  aws_internet_gateway: ec2("DescribeInternetGateways", "internetGatewayId"),
  aws_route_table: ec2("DescribeRouteTables", "routeTableId", /<main>true/),
  aws_security_group: ec2("DescribeSecurityGroups", "groupId", /<groupName>default</),
  aws_instance: ec2("DescribeInstances", "instanceId", /<name>terminated</),
  aws_network_interface: ec2(
    "DescribeNetworkInterfaces",
    "networkInterfaceId",
    /<instanceId>i-|<description>Interface for NAT/,
  ),
  aws_nat_gateway: ec2("DescribeNatGateways", "natGatewayId", /<state>deleted</),
  aws_eip: ec2("DescribeAddresses", "allocationId"),
  aws_ebs_volume: ec2("DescribeVolumes", "volumeId", /<device>\/dev\/sda1</),
  aws_key_pair: ec2("DescribeKeyPairs", "keyName"),
  aws_launch_template: ec2("DescribeLaunchTemplates", "launchTemplateId"),
  aws_iam_role: query("iam", "ListRoles", "RoleName"),
  aws_iam_user: query("iam", "ListUsers", "UserName"),
  aws_iam_group: query("iam", "ListGroups", "GroupName"),
  aws_iam_policy: query("iam", "ListPolicies", "Arn", { Scope: "Local" }),
  aws_iam_instance_profile: query("iam", "ListInstanceProfiles", "InstanceProfileName"),
  aws_sns_topic: query("sns", "ListTopics", "TopicArn"),
  aws_sqs_queue: json("sqs", "ListQueues", (answer) => answer.QueueUrls),
  aws_ssm_parameter: json("ssm", "DescribeParameters", (answer) =>
    answer.Parameters?.map((parameter) => parameter.Name),
  ),
  aws_cloudwatch_log_group: json("logs", "DescribeLogGroups", (answer) =>
    answer.logGroups?.map((group) => group.logGroupName),
  ),
  aws_dynamodb_table: json("dynamodb", "ListTables", (answer) => answer.TableNames),
  aws_s3_bucket: async (aws, where) => texts(await aws.rest("s3", "GET", "/", "", where), "Name"),
};

export const LISTED_TYPES = Object.keys(LISTERS);

export async function inventory(aws, where) {
  const alive = [];
  for (const [type, list] of Object.entries(LISTERS)) {
    for (const id of await list(aws, where)) alive.push({ type, id });
  }
  return alive;
}
