// What refuses a delete in AWS: protections that can be seen beforehand, and holders that must be looked for.
import type { Value } from "../../../values/value.js";
import { textAt } from "../../attributes.js";
import type { BlockerSearch, Guard, Lookup, Template, Types } from "../../cloud.js";

const protection = (attribute: string, types: Types, forcedBy?: string): Guard => ({
  kind: "switch",
  types,
  attribute,
  on: true,
  off: false,
  inCloud: true,
  forcedBy,
});

/** Route 53 lists a name with a closing dot, and `*` as an octal escape. */
const domain = (name: string | undefined): string | undefined =>
  name?.toLowerCase().replace(/\.$/, "").replace("\\052", "*");

function recordKey(record: Value, name: string): string {
  return [domain(textAt(record, name)), textAt(record, "type"), textAt(record, "set_identifier")].join(" ");
}

function listedRecord(record: Value, zone: Value): string | undefined {
  const isAtApex = domain(textAt(record, "name")) === domain(textAt(zone, "name"));
  return isAtApex && ["NS", "SOA"].includes(textAt(record, "type") ?? "") ? undefined : recordKey(record, "name");
}

export const GUARDS: readonly Guard[] = [
  protection("deletion_protection", [
    "aws_db_instance",
    "aws_docdb_cluster",
    "aws_docdb_global_cluster",
    "aws_eks_cluster",
    "aws_neptune_cluster",
    "aws_neptune_global_cluster",
    "aws_neptunegraph_graph",
    "aws_qldb_ledger",
    "aws_rds_cluster",
    "aws_rds_global_cluster",
  ]),
  protection("deletion_protection_enabled", [
    "aws_cloudwatch_log_group",
    "aws_dynamodb_table",
    "aws_dynamodb_table_replica",
    "aws_pinpointsmsvoicev2_phone_number",
  ]),
  protection("deletion_protection_enabled", ["aws_dsql_cluster"], "force_destroy"),
  protection("enable_deletion_protection", ["aws_lb", "aws_alb"]),
  protection("disable_api_termination", ["aws_instance"], "force_destroy"),
  protection("disable_api_stop", ["aws_instance"], "force_destroy"),
  protection("termination_protection", ["aws_emr_cluster"]),
  protection("termination_protection_enabled", ["aws_cloudtrail_event_data_store"]),
  protection("delete_protection", ["aws_networkfirewall_firewall"]),
  {
    kind: "switch",
    types: ["aws_cognito_user_pool"],
    attribute: "deletion_protection",
    on: "ACTIVE",
    off: "INACTIVE",
    inCloud: true,
  },
  {
    kind: "switch",
    types: ["aws_verifiedpermissions_policy_store"],
    attribute: "deletion_protection",
    on: "ENABLED",
    off: "DISABLED",
    inCloud: true,
  },
  {
    kind: "switch",
    types: ["aws_route53_resolver_firewall_rule_group_association"],
    attribute: "mutation_protection",
    on: "ENABLED",
    off: "DISABLED",
    inCloud: true,
  },
  {
    kind: "final-snapshot",
    types: ["aws_db_instance", "aws_docdb_cluster", "aws_neptune_cluster", "aws_rds_cluster", "aws_redshift_cluster"],
    attribute: "skip_final_snapshot",
    name: "final_snapshot_identifier",
  },
  {
    kind: "final-snapshot",
    types: ["aws_lightsail_database"],
    attribute: "skip_final_snapshot",
    name: "final_snapshot_name",
  },
  {
    kind: "not-empty",
    types: ["aws_s3_bucket", "aws_s3_directory_bucket"],
    attribute: "force_destroy",
    holds: "objects",
    revealedBy: {
      dataSource: "aws_s3_objects",
      arguments: { bucket: "{bucket}" },
      limit: "max_keys",
      results: "keys",
      members: {
        types: ["aws_s3_object", "aws_s3_bucket_object", "aws_s3_object_copy"],
        container: "bucket",
        of: "bucket",
        // The provider tidies a key's slashes before it sends it.
        keyOf: (member) =>
          textAt(member, "key")
            ?.replace(/^(?:\.\/)?\/*/, "")
            .replace(/\/+/g, "/"),
      },
    },
  },
  {
    kind: "not-empty",
    types: ["aws_ecr_repository"],
    attribute: "force_delete",
    holds: "images",
    revealedBy: {
      dataSource: "aws_ecr_images",
      arguments: { repository_name: "{name}" },
      results: "image_ids.image_digest",
    },
  },
  {
    kind: "not-empty",
    types: ["aws_route53_zone"],
    attribute: "force_destroy",
    holds: "records",
    revealedBy: {
      dataSource: "aws_route53_records",
      arguments: { zone_id: "{zone_id}" },
      results: "resource_record_sets",
      keyOf: listedRecord,
      members: {
        types: ["aws_route53_record"],
        container: "zone_id",
        of: "zone_id",
        keyOf: (member) => recordKey(member, "fqdn"),
      },
    },
  },
  {
    kind: "not-empty",
    types: ["aws_backup_vault"],
    attribute: "force_destroy",
    holds: "recovery points",
    revealedBy: "recovery_points",
  },
  { kind: "not-empty", types: ["aws_ecrpublic_repository"], attribute: "force_destroy", holds: "images" },
  { kind: "not-empty", types: ["aws_iam_user"], attribute: "force_destroy", holds: "credentials" },
  {
    kind: "not-empty",
    types: ["aws_athena_database", "aws_s3tables_table_bucket"],
    attribute: "force_destroy",
    holds: "tables",
  },
  { kind: "not-empty", types: ["aws_athena_workgroup"], attribute: "force_destroy", holds: "queries" },
  { kind: "not-empty", types: ["aws_s3vectors_vector_bucket"], attribute: "force_destroy", holds: "indexes" },
  { kind: "not-empty", types: ["aws_service_discovery_service"], attribute: "force_destroy", holds: "instances" },
  { kind: "not-empty", types: ["aws_transfer_server"], attribute: "force_destroy", holds: "users" },
  { kind: "not-empty", types: ["aws_lightsail_bucket"], attribute: "force_delete", holds: "objects" },
];

const where = (dataSource: string, name: string, value: Template = "{id}", results = "ids"): Lookup => ({
  dataSource,
  arguments: { filter: [{ name, values: [value] }] },
  results,
});

const INTERFACE = {
  finds: "network interface",
  describedBy: { dataSource: "aws_network_interface", arguments: { id: "{id}" }, results: "description" },
};
const GROUP = {
  finds: "security group",
  describedBy: { dataSource: "aws_security_group", arguments: { id: "{id}" }, results: "name" },
};

/** An interface that belongs to an instance or a gateway cannot be deleted by itself, so its owner is named too. */
const instancesBy = (name: string): Omit<BlockerSearch, "types"> => ({
  finds: "instance",
  dataSource: "aws_instances",
  arguments: {
    filter: [{ name, values: ["{id}"] }],
    instance_state_names: ["pending", "running", "stopping", "stopped"],
  },
  results: "ids",
});

const policyHolders = (kind: "role" | "user" | "group"): BlockerSearch => ({
  types: ["aws_iam_policy"],
  finds: `its attachment to this ${kind}`,
  dataSource: "aws_iam_policy_attachment",
  mode: "managed",
  arguments: { id: "{name}", name: "{name}", policy_arn: "{arn}" },
  results: `${kind}s`,
});

const policiesOf = (kind: "user" | "group"): BlockerSearch[] => [
  {
    types: [`aws_iam_${kind}`],
    finds: "attached policy",
    dataSource: `aws_iam_${kind}_policy_attachments_exclusive`,
    mode: "managed",
    arguments: { [`${kind}_name`]: "{name}", policy_arns: [] },
    results: "policy_arns",
  },
  {
    types: [`aws_iam_${kind}`],
    finds: "inline policy",
    dataSource: `aws_iam_${kind}_policies_exclusive`,
    mode: "managed",
    arguments: { [`${kind}_name`]: "{name}", policy_names: [] },
    results: "policy_names",
  },
];

const VPC = ["aws_vpc"];
const SECURITY_GROUP = ["aws_security_group"];

export const BLOCKERS: readonly BlockerSearch[] = [
  { types: ["aws_subnet"], ...INTERFACE, ...where("aws_network_interfaces", "subnet-id") },
  { types: ["aws_subnet"], ...instancesBy("subnet-id") },
  {
    types: ["aws_subnet"],
    finds: "NAT gateway",
    dataSource: "aws_nat_gateways",
    arguments: {
      filter: [
        { name: "subnet-id", values: ["{id}"] },
        { name: "state", values: ["pending", "available"] },
      ],
    },
    results: "ids",
  },
  { types: SECURITY_GROUP, ...instancesBy("instance.group-id") },
  { types: SECURITY_GROUP, ...INTERFACE, ...where("aws_network_interfaces", "group-id") },
  { types: SECURITY_GROUP, ...GROUP, ...where("aws_security_groups", "ip-permission.group-id") },
  { types: SECURITY_GROUP, ...GROUP, ...where("aws_security_groups", "egress.ip-permission.group-id") },
  { types: VPC, ...INTERFACE, ...where("aws_network_interfaces", "vpc-id") },
  { types: VPC, ...GROUP, ...where("aws_security_groups", "vpc-id"), except: ["default_security_group_id"] },
  { types: VPC, finds: "subnet", ...where("aws_subnets", "vpc-id") },
  { types: VPC, finds: "route table", ...where("aws_route_tables", "vpc-id"), except: ["main_route_table_id"] },
  { types: VPC, finds: "network ACL", ...where("aws_network_acls", "vpc-id"), except: ["default_network_acl_id"] },
  { types: VPC, finds: "internet gateway", ...where("aws_internet_gateway", "attachment.vpc-id", "{id}", "id") },
  { types: VPC, finds: "VPN gateway", ...where("aws_vpn_gateway", "attachment.vpc-id", "{id}", "id") },
  {
    types: ["aws_internet_gateway", "aws_internet_gateway_attachment"],
    ...INTERFACE,
    finds: "network interface with a public address",
    dataSource: "aws_network_interfaces",
    arguments: {
      filter: [
        { name: "vpc-id", values: ["{vpc_id}"] },
        { name: "association.public-ip", values: ["*"] },
      ],
    },
    results: "ids",
  },
  { types: ["aws_eip"], ...INTERFACE, ...where("aws_eip", "allocation-id", "{id}", "network_interface_id") },
  {
    types: ["aws_network_interface"],
    finds: "instance",
    dataSource: "aws_network_interface",
    arguments: { id: "{id}" },
    results: "attachment.instance_id",
  },
  { types: ["aws_ebs_volume"], ...instancesBy("block-device-mapping.volume-id") },
  ...(["role", "user", "group"] as const).map(policyHolders),
  ...policiesOf("user"),
  ...policiesOf("group"),
  {
    types: ["aws_iam_role"],
    finds: "attached policy",
    dataSource: "aws_iam_role_policy_attachments",
    arguments: { role_name: "{name}" },
    results: "attached_policies.policy_arn",
  },
  {
    types: ["aws_iam_role"],
    finds: "inline policy",
    dataSource: "aws_iam_role_policies",
    arguments: { role_name: "{name}" },
    results: "policy_names",
  },
  {
    types: ["aws_iam_user"],
    finds: "access key",
    dataSource: "aws_iam_access_keys",
    arguments: { user: "{name}" },
    results: "access_keys.access_key_id",
  },
  {
    types: ["aws_iam_group"],
    finds: "member",
    dataSource: "aws_iam_group",
    arguments: { group_name: "{name}" },
    results: "users.arn",
  },
  {
    types: ["aws_eks_cluster"],
    finds: "node group",
    dataSource: "aws_eks_node_groups",
    arguments: { cluster_name: "{name}" },
    results: "names",
  },
  {
    types: ["aws_lb_target_group", "aws_alb_target_group"],
    finds: "load balancer",
    dataSource: "aws_lb_target_group",
    arguments: { arn: "{arn}" },
    results: "load_balancer_arns",
  },
];
