// Makes, out of band, what services, controllers and other teams put in an AWS account, and says what is alive.
import { texts } from "./aws-inventory.mjs";
import { HOME } from "./aws.mjs";
import { TRUST } from "./aws-checks.mjs";
import { STATES } from "./s3-states.mjs";
import { assertOnly } from "./leftovers.mjs";

const FORM = { "content-type": "application/x-www-form-urlencoded" };
const JSON_BODY = { "content-type": "application/json" };
const elb = (aws, Action, params, where) =>
  aws.rest(
    "elasticloadbalancing",
    "POST",
    "/",
    String(new URLSearchParams({ Action, Version: "2015-12-01", ...params })),
    where,
    FORM,
  );

const numbered = (prefix, tags) =>
  Object.fromEntries(
    Object.entries(tags).flatMap(([key, value], i) => [
      [`${prefix}.${i + 1}.Key`, key],
      [`${prefix}.${i + 1}.Value`, value],
    ]),
  );
const members = (name, values) => Object.fromEntries(values.map((value, i) => [`${name}.member.${i + 1}`, value]));

/** The ids of all that is alive: `aws.alive()` without the bucket of states, and functions, clusters and load balancers. */
export async function aliveIds(aws, where) {
  const json = async (service, path) => JSON.parse(await aws.rest(service, "GET", path, "", where));
  return [
    ...(await aws.alive(where)).map(({ id }) => id).filter((id) => id !== STATES),
    ...(await json("lambda", "/2015-03-31/functions")).Functions.map(({ FunctionName }) => FunctionName),
    ...(await json("eks", "/clusters")).clusters,
    ...texts(await elb(aws, "DescribeLoadBalancers", {}, where), "LoadBalancerArn"),
  ];
}

export const assertAlive = async (aws, expected, when, where) => assertOnly(await aliveIds(aws, where), expected, when);

/** Each of these makes one object and returns its id. */
export function outOfBand(aws, where) {
  async function ec2(action, params, idName, tags = {}) {
    const [id] = texts(await aws.call("ec2", action, params, where), idName);
    if (Object.keys(tags).length > 0)
      await aws.call("ec2", "CreateTags", { "ResourceId.1": id, ...numbered("Tag", tags) }, where);
    return id;
  }

  /** As on the real AWS, the subnets and the security group of a load balancer cannot be deleted while it lives. */
  function holding(id, held) {
    aws.intercept(async ({ action, params }) => {
      const target = { DeleteSubnet: params.SubnetId, DeleteSecurityGroup: params.GroupId }[action];
      if (!held.includes(target) || !(await elb(aws, "DescribeLoadBalancers", {}, where)).includes(`>${id}<`)) return;
      const message =
        action === "DeleteSubnet"
          ? `The subnet '${target}' has dependencies and cannot be deleted.`
          : `resource ${target} has a dependent object`;
      return { code: "DependencyViolation", message };
    });
    return id;
  }

  return {
    vpc: (CidrBlock, tags) => ec2("CreateVpc", { CidrBlock }, "vpcId", tags),
    subnet: (VpcId, CidrBlock, tags) => ec2("CreateSubnet", { VpcId, CidrBlock }, "subnetId", tags),
    securityGroup: (VpcId, GroupName, tags) =>
      ec2("CreateSecurityGroup", { VpcId, GroupName, GroupDescription: GroupName }, "groupId", tags),
    networkInterface: (SubnetId, tags) => ec2("CreateNetworkInterface", { SubnetId }, "networkInterfaceId", tags),
    instance: (SubnetId, tags) =>
      ec2(
        "RunInstances",
        { SubnetId, ImageId: "ami-12345678", InstanceType: "t3.micro", MinCount: 1, MaxCount: 1 },
        "instanceId",
        tags,
      ),
    topic: async (Name, tags = {}) =>
      texts(await aws.call("sns", "CreateTopic", { Name, ...numbered("Tags.member", tags) }, where), "TopicArn")[0],

    async logGroup(logGroupName, tags) {
      await aws.call("logs", "CreateLogGroup", { logGroupName, tags }, where);
      return logGroupName;
    },
    /** A log group as a service makes it on its first line of output: with that line, and no tags. */
    async serviceLog(logGroupName) {
      const stream = { logGroupName, logStreamName: "first" };
      await aws.call("logs", "CreateLogGroup", { logGroupName }, where);
      await aws.call("logs", "CreateLogStream", stream, where);
      await aws.call(
        "logs",
        "PutLogEvents",
        { ...stream, logEvents: [{ timestamp: Date.now(), message: "started" }] },
        where,
      );
      return logGroupName;
    },
    async role(RoleName, tags = {}) {
      await aws.call(
        "iam",
        "CreateRole",
        { RoleName, AssumeRolePolicyDocument: TRUST, ...numbered("Tags.member", tags) },
        where,
      );
      return RoleName;
    },
    async lambda(FunctionName, role, Tags) {
      const Code = { ImageUri: `${HOME.account}.dkr.ecr.${HOME.region}.amazonaws.com/app:1` };
      const body = {
        FunctionName,
        Role: `arn:aws:iam::${HOME.account}:role/${role}`,
        PackageType: "Image",
        Code,
        Tags,
      };
      await aws.rest("lambda", "POST", "/2015-03-31/functions", JSON.stringify(body), where, JSON_BODY);
      return FunctionName;
    },
    async loadBalancer(Name, subnets, group, tags) {
      const params = {
        Name,
        ...members("Subnets", subnets),
        ...members("SecurityGroups", [group]),
        ...numbered("Tags.member", tags),
      };
      const [arn] = texts(await elb(aws, "CreateLoadBalancer", params, where), "LoadBalancerArn");
      return holding(arn, [...subnets, group]);
    },
  };
}

/**
 * Lets each request that `matches` take effect, and never answers it, as when a run dies in the middle of a create.
 * Returns `{ answers, release }`: the texts of the answers that were held back, and a function that ends this.
 */
export function withholdAnswers(aws, matches) {
  const answers = [];
  const release = aws.intercept(async (request, forward) => {
    if (!matches(request)) return;
    answers.push(String((await forward()).body));
    await new Promise(() => {});
  });
  return { answers, release };
}
