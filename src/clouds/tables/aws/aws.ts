// Amazon Web Services.
import type { Value } from "../../../values/value.js";
import { isOneOf, textAt } from "../../attributes.js";
import type { Cloud, Types } from "../../cloud.js";
import { AWS_RELATIONS } from "./containers.js";
import { ERRORS, readLog } from "./errors.js";
import { BLOCKERS, GUARDS } from "./guards.js";
import { AWS_LEFTOVERS } from "./leftovers.js";
import { BACK_REFERENCES, SAFEGUARDS, SUPPORTS } from "./order.js";
import { ARN_IS_HELD, DIMENSIONS } from "./scope.js";

/** An ARN, a queue's URL, an EC2 id, a UUID or a hosted zone's id. */
const ID = /^(?:arn:|https?:\/\/|[a-z][a-z-]*-[0-9a-f]{8,17}$|[0-9a-f]{8}-[0-9a-f-]{27}$|Z[0-9A-Z]{9,}$)/;

const ATTACHED: Types = [
  ...ARN_IS_HELD,
  "aws_acm_certificate_validation",
  "aws_*_accepter",
  "aws_kms_key_policy",
  "aws_efs_*_policy",
  "aws_secretsmanager_secret_policy",
  "aws_secretsmanager_secret_rotation",
  "aws_sqs_queue_*policy",
  "aws_vpc_endpoint_policy",
  "aws_vpc_peering_connection_options",
  "aws_wafv2_web_acl_logging_configuration",
];

/** Their ids begin with a bucket's name or a zone's id, which no other account has. */
const GLOBAL_IDS: Types = [
  "aws_s3_bucket_policy",
  "aws_s3_bucket_public_access_block",
  "aws_s3_bucket_versioning",
  "aws_s3_bucket_notification",
  "aws_s3_bucket_ownership_controls",
  "aws_s3_bucket_logging",
  "aws_s3_bucket_*_configuration",
  "aws_route53_record",
];

/** They have no ARN of their own, and their id says all of what they are attached to. Many others' ids leave a part out. */
const IDENTIFIED_BY_ID: Types = [
  "aws_*_policy",
  "aws_*_tag",
  "aws_*lb_listener_certificate",
  "aws_lambda_function_event_invoke_config",
  "aws_ram_principal_association",
  "aws_ram_resource_association",
  "aws_secretsmanager_secret_rotation",
  "aws_wafv2_web_acl_association",
  "aws_wafv2_web_acl_logging_configuration",
];

/** An ARN that says whose it is, or a queue's URL. */
const SCOPED = /^(?:arn:[^:]*:(?:s3:|[^:]*:[^:]*:\d{12}:)|https?:\/\/.*\/\d{12}\/)/;

/** A name alone repeats across accounts and regions, however much it looks like an id. */
function unique(type: string, value: Value): string | undefined {
  const id = textAt(value, "id");
  if (id === undefined || isOneOf(GLOBAL_IDS, type)) return id;
  const arn = isOneOf(ARN_IS_HELD, type) ? undefined : textAt(value, "arn");
  const scoped = arn ?? (isOneOf(IDENTIFIED_BY_ID, type) ? id : "");
  return SCOPED.test(scoped) ? [scoped, id, textAt(value, "region")].join(" ") : undefined;
}

const EKS_ISSUER = /oidc\.eks\.[^/]+\/id\/(\w+)/;

/** A name stands for its ARN, a task definition's family for its revisions, and an issuer for a policy that trusts it. */
function supportKey(text: string): string {
  return EKS_ISSUER.exec(text)?.[1] ?? text.slice(text.lastIndexOf("/") + 1).replace(/:\d+$/, "");
}

export const aws: Cloud = {
  providers: ["aws"],
  remote: true,
  dimensions: DIMENSIONS,
  inputs: {
    environment: /^AWS_/,
    files: ["~/.aws/config", "~/.aws/credentials"],
    otherService: /^(?:endpoints\.|AWS_ENDPOINT_URL|AWS_(?:S3|IAM|DYNAMODB)_ENDPOINT$)/,
    madeUpId: /^[a-z-]+-(?:[\da-f]{8}|[\da-f]{17})$/,
  },
  servers: [
    "aws_db_instance",
    "aws_docdb_cluster",
    "aws_eks_cluster",
    "aws_elasticache_cluster",
    "aws_elasticache_replication_group",
    "aws_elasticsearch_domain",
    "aws_grafana_workspace",
    "aws_lightsail_database",
    "aws_mq_broker",
    "aws_msk_cluster",
    "aws_neptune_cluster",
    "aws_opensearch_domain",
    "aws_rds_cluster",
    "aws_redshift_cluster",
  ],
  errors: ERRORS,
  errorCode: /(?:api error |RequestID: [^,]*, (?:HostID: [^,]*, )?)([A-Z][\w.]+):/,
  blockersNamed: {
    after: /(?:in use by|attached to|associated with|referenced by) /,
    id: /arn:[^\s'",)]*[\w*]|\b[a-z]+-[0-9a-f]{17}\b/g,
  },
  readLog,
  ids: {
    shape: ID,
    attributes: ["id", "arn"],
    borrowed: ATTACHED,
    backReferences: BACK_REFERENCES,
    unique,
    // Several accounts can each accept one share.
    repeated: ["aws_*_accepter"],
  },
  naming: [
    { types: ["aws_security_group"], by: ["name", "vpc_id"], generatedBy: "name_prefix" },
    {
      types: [
        "aws_alb_target_group",
        "aws_lb_target_group",
        "aws_db_option_group",
        "aws_db_parameter_group",
        "aws_db_subnet_group",
        "aws_iam_instance_profile",
        "aws_iam_policy",
        "aws_iam_role",
        "aws_iam_server_certificate",
        "aws_launch_configuration",
        "aws_launch_template",
        "aws_rds_cluster_parameter_group",
        "aws_sns_topic",
        "aws_sqs_queue",
      ],
      by: ["name"],
      generatedBy: "name_prefix",
    },
    {
      types: [
        "aws_elasticache_parameter_group",
        "aws_placement_group",
        "aws_wafv2_ip_set",
        "aws_wafv2_rule_group",
        "aws_wafv2_web_acl",
      ],
      by: ["name"],
    },
    { types: ["aws_subnet"], by: ["cidr_block"], ranges: ["cidr_block", "ipv6_cidr_block"] },
    { types: ["aws_acm_certificate"], by: ["domain_name"] },
  ],
  fingerprints: [
    // The rest of an ARN can change with a rename, or with the provider's version.
    { types: ["aws_*"], except: ARN_IS_HELD, path: "arn", part: /^arn:[^:]*:[^:]*:[^:]*:\d{12}:/ },
    { types: ["aws_autoscaling_group", "aws_eks_addon", "aws_eks_fargate_profile", "aws_eks_node_group"], path: "arn" },
    { types: ["aws_iam_group", "aws_iam_instance_profile", "aws_iam_role", "aws_iam_user"], path: "unique_id" },
    { types: ["aws_docdb_cluster", "aws_neptune_cluster", "aws_rds_cluster"], path: "cluster_resource_id" },
  ],
  guards: GUARDS,
  blockers: BLOCKERS,
  leftovers: AWS_LEFTOVERS,
  lookupsInherit: ["region"],
  relations: AWS_RELATIONS,
  supports: SUPPORTS,
  safeguards: SAFEGUARDS,
  supportKey,
  seconds: {
    aws_alb: [180, 20],
    aws_autoscaling_group: [60, 300],
    aws_cloudfront_distribution: [300, 240],
    aws_db_instance: [420, 300],
    aws_docdb_cluster_instance: [420, 480],
    aws_ec2_transit_gateway: [120, 120],
    aws_ec2_transit_gateway_vpc_attachment: [90, 90],
    aws_ecs_service: [5, 180],
    aws_efs_mount_target: [90, 30],
    aws_eks_addon: [30, 15],
    aws_eks_cluster: [540, 240],
    aws_eks_fargate_profile: [180, 180],
    aws_eks_node_group: [150, 360],
    aws_elasticache_cluster: [360, 240],
    aws_elasticache_replication_group: [600, 420],
    aws_instance: [20, 60],
    aws_lambda_function: [15, 5],
    aws_lb: [180, 20],
    aws_msk_cluster: [1800, 300],
    aws_mwaa_environment: [1800, 1200],
    aws_nat_gateway: [100, 60],
    aws_opensearch_domain: [900, 720],
    aws_rds_cluster: [60, 120],
    aws_rds_cluster_instance: [420, 480],
    aws_redshift_cluster: [300, 240],
    aws_route53_record: [40, 40],
    aws_sqs_queue: [25, 45],
    aws_vpc_endpoint: [60, 120],
    aws_vpn_connection: [240, 30],
  },
};
