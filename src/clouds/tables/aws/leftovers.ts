// What AWS objects outside state are, and which of them may be swept.
import type { Value } from "../../../values/value.js";
import { pathsFor, textAt, textMapAt, textsAt, valuesAt } from "../../attributes.js";
import type { PathsByType } from "../../cloud.js";
import type { Leftovers, Sighting, Tags } from "../../leftovers.js";
import { sightArn, TYPES_WITH_ARNS } from "./arns.js";
import { byTags, inRegionOf, near, TRAILS } from "./trails.js";

const has = (value: Value, path: string): boolean => textAt(value, path) !== undefined;
const always = (): boolean => true;

/** AWS makes these ids up, and never gives one out twice. */
const MADE_UP = /^arn:[^:]*:(?:ec2|kms|acm|elasticloadbalancing:[^:]*:[^:]*:(?!loadbalancer\/[^/]*$))/;

function locate(type: string, value: Value): Sighting | undefined {
  const arn = textAt(value, "arn");
  const object = arn === undefined || MADE_UP.test(arn) ? undefined : sightArn(arn);
  if (!object?.types.includes(type)) return undefined;
  // Its ARN does not show whether its name begins with a slash.
  const id = type === "aws_ssm_parameter" ? (textAt(value, "name") ?? object.id) : object.id;
  return inRegionOf(value, { types: [type], id });
}

/** Types that are imported by one of their arguments, and that older providers give no identity. */
const NAMED_BY: PathsByType = {
  aws_autoscaling_group: ["name"],
  aws_cloudwatch_event_bus: ["name"],
  aws_cloudwatch_log_group: ["name"],
  aws_db_instance: ["identifier"],
  aws_db_option_group: ["name"],
  aws_db_parameter_group: ["name"],
  aws_db_subnet_group: ["name"],
  aws_dynamodb_table: ["name"],
  aws_ecr_repository: ["name"],
  aws_ecs_cluster: ["name"],
  aws_eks_cluster: ["name"],
  aws_elasticache_cluster: ["cluster_id"],
  aws_elasticache_replication_group: ["replication_group_id"],
  aws_iam_group: ["name"],
  aws_iam_instance_profile: ["name"],
  aws_iam_role: ["name"],
  aws_iam_user: ["name"],
  aws_key_pair: ["key_name"],
  aws_kinesis_stream: ["name"],
  aws_lambda_function: ["function_name"],
  aws_opensearch_domain: ["domain_name"],
  aws_rds_cluster: ["cluster_identifier"],
  aws_redshift_cluster: ["cluster_identifier"],
  aws_s3_bucket: ["bucket"],
  aws_ssm_parameter: ["name"],
};

function madeBy(type: string, planned: Value): Sighting | undefined {
  const [id] = pathsFor(NAMED_BY, type).flatMap((path) => textsAt(planned, path));
  return id === undefined ? undefined : inRegionOf(planned, { types: [type], id });
}

function tagsOf(value: Value): Tags {
  const blocks = valuesAt(value, "tag").map((tag) => [textAt(tag, "key") ?? "", textAt(tag, "value") ?? ""] as const);
  return { ...Object.fromEntries(blocks), ...textMapAt(value, "tags"), ...textMapAt(value, "tags_all") };
}

/** Each type of snapshot, with the type that it is taken of and its attribute that says of which. */
const SNAPSHOTS: Readonly<Record<string, readonly [type: string, path: string]>> = {
  aws_ebs_snapshot: ["aws_ebs_volume", "volume_id"],
  aws_db_snapshot: ["aws_db_instance", "db_instance_identifier"],
  aws_db_cluster_snapshot: ["aws_rds_cluster", "db_cluster_identifier"],
};

function snapshotOf(type: string, value: Value): Sighting | undefined {
  const source = SNAPSHOTS[type];
  const id = source && textAt(value, source[1]);
  return source && id !== undefined ? inRegionOf(value, { types: [source[0]], id }) : undefined;
}

function names(type: string, value: Value): string[] {
  if (type === "aws_ebs_snapshot") return textsAt(value, "volume_id").map((id) => `snapshot of ${id}`);
  const inArn = textsAt(value, "id").flatMap((id) => /:(?:cluster-)?snapshot[:/](?:.*\/)?(.+)$/.exec(id)?.[1] ?? []);
  return (type in SNAPSHOTS ? textsAt(value, "id") : inArn).map((name) => `snapshot ${name.toLowerCase()}`);
}

/** A volume's final snapshot cannot be told from its others, so all of them count. */
function finalSnapshots(type: string, value: Value): string[] {
  if (type === "aws_ebs_volume") {
    const takesOne = valuesAt(value, "final_snapshot").some((flag) => flag.kind === "bool" && flag.value);
    return takesOne ? textsAt(value, "id").map((id) => `snapshot of ${id}`) : [];
  }
  const given = ["final_snapshot_identifier", "final_snapshot_name"].flatMap((path) => textsAt(value, path));
  return given.map((name) => `snapshot ${name.toLowerCase()}`);
}

export const AWS_LEFTOVERS: Leftovers = {
  types: TYPES_WITH_ARNS,
  tagsOf,
  tagsHiddenBy: "ignore_tags",
  byTags,
  trails: TRAILS,
  again: { reads: ["arn", "name", "region", "bucket_region"], locate },
  madeBy,
  ofType: (type, planned) => near(planned, byTags(tagsOf(planned))).find(({ finds }) => finds === type),
  gone: /couldn't find resource|no matching|empty result|NotFound|NoSuch(?:Entity|Bucket|HostedZone)|[Nn]ot found|does not exist/,
  names,
  finalSnapshots,
  snapshotOf,
  parts: {
    aws_vpc: ["default_network_acl_id", "default_route_table_id", "default_security_group_id", "main_route_table_id"],
    aws_ec2_transit_gateway: ["association_default_route_table_id", "propagation_default_route_table_id"],
    aws_eks_cluster: ["vpc_config.cluster_security_group_id"],
    aws_instance: ["primary_network_interface_id", "root_block_device.volume_id"],
    aws_nat_gateway: ["network_interface_id"],
    aws_vpc_endpoint: ["network_interface_ids"],
  },
  isPart: {
    aws_security_group: (group) => textAt(group, "name") === "default",
    aws_iam_role: (role) => textAt(role, "path")?.startsWith("/aws-service-role/") === true,
    aws_elasticache_cluster: (node) => has(node, "replication_group_id"),
  },
  isIdle: {
    aws_internet_gateway: always,
    aws_network_acl: always,
    aws_network_interface: (item) => valuesAt(item, "attachment").every(({ kind }) => kind === "null"),
    aws_route_table: always,
    // AWS refuses to delete these two while anything uses them.
    aws_security_group: always,
    aws_subnet: always,
  },
  shared: ["aws_internet_gateway", "aws_network_acl", "aws_route_table"],
  running: [
    "aws_*_cluster",
    "aws_apprunner_service",
    "aws_autoscaling_group",
    "aws_cloudformation_stack",
    "aws_ecs_service",
    "aws_eks_node_group",
    "aws_instance",
    "aws_lambda_function",
    "aws_mq_broker",
    "aws_mwaa_environment",
    "aws_nat_gateway",
    "aws_sagemaker_endpoint",
    "aws_sagemaker_notebook_instance",
    "aws_vpc_endpoint",
  ],
  holdingData: [
    "aws_*_snapshot",
    "aws_codeartifact_*",
    "aws_codecommit_repository",
    "aws_db_instance",
    "aws_dynamodb_table",
    "aws_ebs_volume",
    "aws_efs_file_system",
    "aws_elasticache_replication_group",
    "aws_elasticache_serverless_cache",
    "aws_glue_catalog_database",
    "aws_kinesis_*stream",
    "aws_opensearch_domain",
    "aws_secretsmanager_secret",
    "aws_timestreamwrite_*",
  ],
  claims:
    /^(?:kubernetes\.io\/cluster\/.*|KubernetesCluster|elbv2\.k8s\.aws\/cluster|cluster\.k8s\.amazonaws\.com\/name|eks:eks-cluster-name|aws:cloudformation:stack-name|aws:autoscaling:groupName|crossplane-name|managed[-_ ]?by|owner|stack|terraform)$/i,
  importDefaults: { aws_secretsmanager_secret: { recovery_window_in_days: 30 } },
  caller: { dataSource: "aws_caller_identity", arguments: {}, results: "arn" },
};
