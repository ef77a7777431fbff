// How AWS objects outside state are found: by a tag, and from the objects that a stack had.
import type { Value } from "../../../values/value.js";
import { isOneOf, textAt, textMapAt, textsAt, textsOf, valuesAt } from "../../attributes.js";
import type { Types } from "../../cloud.js";
import type { Query, Sighting, Tags, Trail } from "../../leftovers.js";
import { hasTags } from "../../rules/tags.js";
import { sightArn } from "./arns.js";

type Filters = Readonly<Record<string, string | readonly string[]>>;

const text = (value: Value, path: string): string => textAt(value, path) ?? "";

/** From version 6 an object can lie in another region than its provider's, and an import id then says which. */
export function inRegionOf(owner: Value, object: Sighting): Sighting {
  // A bucket had a `region` before that.
  const region = textAt(owner, object.types.includes("aws_s3_bucket") ? "bucket_region" : "region");
  return region === undefined ? object : { ...object, importId: `${object.id}@${region}` };
}

/** Puts each query to the owner's region. */
export function near(owner: Value, queries: readonly Query[]): Query[] {
  const region = textAt(owner, "region");
  return queries.map((query) => {
    if (query.kind === "import") return { ...query, object: inRegionOf(owner, query.object) };
    const placed = { ...query, arguments: { ...query.arguments, region } };
    if (placed.kind === "list") return placed;
    const sight = (item: Value): Sighting | undefined => {
      const object = placed.sight(item);
      return object && inRegionOf(owner, object);
    };
    return { ...placed, sight };
  });
}

const byId = (type: string, id: string): Query => ({ kind: "import", finds: type, object: { types: [type], id } });

function plural(finds: string, dataSource: string, given: Readonly<Record<string, unknown>>, results = "ids"): Query {
  const sight = (item: Value): Sighting | undefined => textsOf([item]).map((id) => ({ types: [finds], id }))[0];
  return { kind: "data", finds, dataSource, arguments: given, results, sight };
}

const asFilter = (filters: Filters): { filter: unknown[] } => ({
  filter: Object.entries(filters).map(([name, values]) => ({ name, values: [values].flat() })),
});

const listed = (finds: string, filters?: Filters): Query => ({
  kind: "list",
  finds,
  arguments: filters ? asFilter(filters) : {},
});

const instances = (filters: Filters): Query =>
  plural("aws_instance", "aws_instances", {
    ...asFilter(filters),
    instance_state_names: ["pending", "running", "stopping", "stopped"],
  });
const snapshots = (filters: Filters): Query =>
  plural("aws_ebs_snapshot", "aws_ebs_snapshot_ids", { ...asFilter(filters), owners: ["self"] });
const ec2 = (type: string, filters: Filters): Query => plural(type, `${type}s`, asFilter(filters));

function tagged(tags: Tags, finds: string, accepts: (object: Sighting) => boolean): Query {
  return {
    kind: "data",
    finds,
    dataSource: "aws_resourcegroupstaggingapi_resources",
    arguments: { tag_filter: Object.entries(tags).map(([key, value]) => ({ key, values: [value] })) },
    results: "resource_tag_mapping_list",
    sight(item) {
      const object = { ...sightArn(text(item, "resource_arn")), tags: textMapAt(item, "tags") };
      return accepts(object) ? object : undefined;
    },
  };
}

/** An automated snapshot goes with its database, and a task with its service. Neither can be deleted by itself. */
const PART = /^arn:[^:]*:(?:rds:.*snapshot:rds:|ecs:.*:(?:task|container-instance)\/)/;

/** These listings take no filter. */
const LISTED_WHOLE = [
  "cloudfront_distribution",
  "cloudwatch_event_rule",
  "db_subnet_group",
  "ecr_repository",
  "eks_cluster",
  "iam_policy",
  "iam_role",
  "iam_user",
  "route53_zone",
];

/** The tagging service lags behind, and leaves out IAM, Auto Scaling and, in most regions, what is global. */
export function byTags(tags: Tags): Query[] {
  const filters = Object.fromEntries(Object.entries(tags).map(([key, value]) => [`tag:${key}`, value]));
  const networks = ["vpc", "subnet", "security_group", "network_interface", "route_table", "network_acl"];
  return [
    tagged(tags, "every type that the tagging service knows", ({ id }) => !PART.test(id)),
    ...[...networks, "nat_gateway", "ebs_volume"].map((name) => ec2(`aws_${name}`, filters)),
    instances(filters),
    snapshots(filters),
    plural("aws_eip", "aws_eips", asFilter(filters), "allocation_ids"),
    plural("aws_autoscaling_group", "aws_autoscaling_groups", asFilter(filters), "names"),
    plural("aws_db_instance", "aws_db_instances", { tags }, "instance_identifiers"),
    plural("aws_lb", "aws_lbs", { tags }, "arns"),
    ...["internet_gateway", "launch_template", "vpc_endpoint"].map((name) => listed(`aws_${name}`, filters)),
    ...LISTED_WHOLE.map((name) => listed(`aws_${name}`)),
  ];
}

const logGroups = (from: Types, name: string, groups: (name: string) => readonly string[]): Trail => ({
  from,
  evidence: "derived",
  reads: [name, "region"],
  queries: (owner) =>
    near(
      owner,
      textsAt(owner, name).flatMap((own) => groups(own).map((group) => byId("aws_cloudwatch_log_group", group))),
    ),
});

const databaseLogs = (from: Types, name: string, prefix: string): Trail => ({
  from,
  evidence: "derived",
  reads: [name, "region", "enabled_cloudwatch_logs_exports"],
  queries: (owner) =>
    near(
      owner,
      textsAt(owner, "enabled_cloudwatch_logs_exports").map((log) =>
        byId("aws_cloudwatch_log_group", `${prefix}/${text(owner, name)}/${log}`),
      ),
    ),
});

const trail = (
  from: Types,
  evidence: Trail["evidence"],
  path: string,
  queries: (text: string) => readonly Query[],
): Trail => ({
  from,
  evidence,
  reads: [path, "region"],
  queries: (owner) => near(owner, textsAt(owner, path).flatMap(queries)),
});

/** The tags that a cluster's controllers put on what they make. One that says `shared` marks what they only use. */
const clusterTags = (name: string): Tags[] => [
  { [`kubernetes.io/cluster/${name}`]: "owned" },
  { "elbv2.k8s.aws/cluster": name },
  { "cluster.k8s.amazonaws.com/name": name },
  { "eks:eks-cluster-name": name },
  { KubernetesCluster: name },
];

/** People put a cluster's tag on their own networks and roles too, so only what controllers make counts. */
const MADE_BY_CONTROLLERS: Types = [
  "aws_ebs_snapshot",
  "aws_ebs_volume",
  "aws_elb",
  "aws_instance",
  "aws_launch_template",
  "aws_lb",
  "aws_lb_target_group",
  "aws_network_interface",
  "aws_security_group",
];

const backups = (table: string): Query => ({
  kind: "data",
  finds: "table backups",
  dataSource: "aws_dynamodb_backups",
  arguments: { table_name: table },
  results: "backup_summaries",
  sight: (item) =>
    text(item, "backup_status") === "DELETED" || text(item, "backup_type") === "SYSTEM"
      ? undefined
      : { types: [], kind: "table backup", id: text(item, "backup_arn") },
});

const LIVE_GATEWAY = { state: ["pending", "available"] };

const keptVolumes = (block: string): Trail => ({
  from: ["aws_instance"],
  evidence: "made",
  reads: [`${block}.volume_id`, `${block}.delete_on_termination`, "region"],
  queries: (owner) =>
    near(
      owner,
      valuesAt(owner, block)
        .filter((device) =>
          valuesAt(device, "delete_on_termination").some((flag) => flag.kind === "bool" && !flag.value),
        )
        .flatMap((device) => textsAt(device, "volume_id").map((id) => byId("aws_ebs_volume", id))),
    ),
});

export const TRAILS: readonly Trail[] = [
  logGroups(["aws_lambda_function"], "function_name", (name) => [`/aws/lambda/${name}`]),
  logGroups(["aws_eks_cluster"], "name", (name) => [
    `/aws/eks/${name}/cluster`,
    ...["application", "dataplane", "host", "performance"].map((log) => `/aws/containerinsights/${name}/${log}`),
  ]),
  logGroups(["aws_ecs_cluster"], "name", (name) => [`/aws/ecs/containerinsights/${name}/performance`]),
  logGroups(["aws_codebuild_project"], "name", (name) => [`/aws/codebuild/${name}`]),
  logGroups(["aws_appsync_graphql_api"], "id", (id) => [`/aws/appsync/apis/${id}`]),
  logGroups(["aws_db_proxy"], "name", (name) => [`/aws/rds/proxy/${name}`]),
  logGroups(["aws_sagemaker_endpoint"], "name", (name) => [`/aws/sagemaker/Endpoints/${name}`]),
  logGroups(["aws_transfer_server"], "id", (id) => [`/aws/transfer/${id}`]),
  logGroups(["aws_mq_broker"], "id", (id) => ["general", "audit"].map((log) => `/aws/amazonmq/broker/${id}/${log}`)),
  {
    from: ["aws_api_gateway_stage"],
    evidence: "derived",
    reads: ["rest_api_id", "stage_name", "region"],
    queries(stage) {
      const name = `API-Gateway-Execution-Logs_${text(stage, "rest_api_id")}/${text(stage, "stage_name")}`;
      return near(stage, [byId("aws_cloudwatch_log_group", name)]);
    },
  },
  databaseLogs(["aws_db_instance"], "identifier", "/aws/rds/instance"),
  databaseLogs(["aws_rds_cluster"], "cluster_identifier", "/aws/rds/cluster"),
  trail(["aws_dynamodb_table"], "made", "name", (name) => [backups(name)]),
  trail(["aws_ebs_volume"], "made", "id", (id) => [snapshots({ "volume-id": id })]),
  keptVolumes("root_block_device"),
  keptVolumes("ebs_block_device"),
  {
    ...trail(["aws_eks_cluster"], "cluster", "name", (name) =>
      clusterTags(name).map((tags) =>
        tagged(tags, "what controllers make", ({ types }) => types.some((type) => isOneOf(MADE_BY_CONTROLLERS, type))),
      ),
    ),
    confirms: (tags, cluster) => clusterTags(text(cluster, "name")).some((wanted) => hasTags(tags, wanted)),
  },
  trail(["aws_subnet"], "inside", "id", (id) => [
    ec2("aws_network_interface", { "subnet-id": id }),
    ec2("aws_nat_gateway", { "subnet-id": id, ...LIVE_GATEWAY }),
    instances({ "subnet-id": id }),
  ]),
  trail(["aws_vpc"], "inside", "id", (id) => [
    ...["subnet", "security_group", "network_interface", "route_table", "network_acl"].map((name) =>
      ec2(`aws_${name}`, { "vpc-id": id }),
    ),
    ec2("aws_nat_gateway", { "vpc-id": id, ...LIVE_GATEWAY }),
    instances({ "vpc-id": id }),
    listed("aws_vpc_endpoint", { "vpc-id": id }),
    listed("aws_internet_gateway", { "attachment.vpc-id": id }),
  ]),
];
