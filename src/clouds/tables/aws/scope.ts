// The account, region and partition that an AWS object is in.
import { isOneOf } from "../../attributes.js";
import {
  INDEPENDENT,
  recordedIn,
  UNRECORDED,
  type Dimension,
  type Placement,
  type RecordedObject,
  type Types,
} from "../../cloud.js";

/** Their `arn` is an argument, which names another object. */
export const ARN_IS_HELD: Types = [
  "aws_cloudwatch_event_target",
  "aws_lakeformation_resource",
  "aws_notifications_channel_association",
  "aws_sns_topic_data_protection_policy",
  "aws_sns_topic_policy",
];

/** Their id, ARN or owner may be that of an account which shares with, or is managed by, the signed-in one. */
export const CROSS_ACCOUNT: Types = [
  "aws_*_accepter",
  "aws_*_member",
  "aws_*_admin_account",
  "aws_account_*",
  "aws_appmesh_*",
  "aws_cloudformation_stack_set*",
  "aws_cloudtrail",
  "aws_cloudtrail_event_data_store",
  "aws_codeartifact_*",
  "aws_config_organization_*",
  "aws_controltower_*",
  "aws_dx_hosted_*",
  "aws_ec2_transit_gateway_*attachment",
  "aws_efs_mount_target",
  "aws_glue_catalog_*",
  "aws_identitystore_*",
  "aws_lakeformation_*",
  "aws_networkmanager_*",
  "aws_organizations_*",
  "aws_quicksight_*",
  "aws_ram_*",
  "aws_redshiftserverless_endpoint_access",
  "aws_route53profiles_*association",
  "aws_securityhub_*",
  "aws_service_discovery_service",
  "aws_servicecatalog_*",
  "aws_sns_topic_subscription",
  "aws_ssoadmin_*",
  "aws_vpclattice_*_association",
];

/** Bucket names are global, so another account or region of the partition is refused, and is never told "not found". */
export const GLOBALLY_NAMED: Types = ["aws_s3_bucket", "aws_s3_bucket_*", "aws_s3_object", "aws_s3_object_copy"];

/** Found from any region. */
export const GLOBAL: Types = [
  "aws_account_*",
  "aws_bcmdataexports_*",
  "aws_billing_*",
  "aws_budgets_*",
  "aws_ce_*",
  "aws_cloudfront*",
  "aws_costoptimizationhub_*",
  "aws_cur_*",
  "aws_dx_gateway",
  "aws_globalaccelerator_*",
  "aws_iam_*",
  "aws_notifications*",
  "aws_networkmanager_*",
  "aws_organizations_*",
  "aws_route53_delegation_set",
  "aws_route53_cidr_*",
  "aws_route53_hosted_zone_dnssec",
  "aws_route53_key_signing_key",
  "aws_route53_query_log",
  "aws_route53_traffic_policy*",
  "aws_route53_vpc_association_authorization",
  "aws_route53_health_check",
  "aws_route53_record*",
  "aws_route53_zone*",
  "aws_route53domains_*",
  "aws_route53recovery*",
  "aws_s3_account_public_access_block",
  "aws_shield_*",
  "aws_waf_*",
];

/** Their `region` argument says what they are about, and not where they are. */
export const REGION_IS_HELD: Types = [
  "aws_cloudformation_stack_set_instance",
  "aws_config_aggregate_authorization",
  "aws_servicequotas_template",
];

type Arn = Readonly<{ partition?: string; region?: string; account?: string }>;

/** An ARN that begins with an argument is that of the object which it is attached to, and may be another account's. */
function ownArn(object: RecordedObject): Arn {
  const arn = object.text("arn") ?? object.text("id");
  if (!arn?.startsWith("arn:") || isOneOf(ARN_IS_HELD, object.type)) return {};
  const isBorrowed = Object.keys(object.attributes).some((name) => {
    const held = name === "id" || name === "arn" ? undefined : object.text(name);
    return held?.startsWith("arn:") && arn.startsWith(held) && object.takes(name);
  });
  if (isBorrowed) return {};
  const [, partition, , region, account] = arn.split(":", 5);
  return { partition, region, account };
}

const asAccount = (text: string | undefined): string | undefined => (/^\d{12}$/.test(text ?? "") ? text : undefined);

function placeInAccount(object: RecordedObject): Placement {
  if (object.text("account_id") !== undefined && object.isGiven("account_id") !== false) return UNRECORDED;
  // An identity holds the account that the provider was signed in to, whoever owns the object.
  const signedIn = asAccount(object.identity("account_id"));
  if (signedIn !== undefined) return recordedIn(signedIn);
  if (isOneOf(GLOBALLY_NAMED, object.type)) return INDEPENDENT;
  if (isOneOf(CROSS_ACCOUNT, object.type)) return UNRECORDED;
  return recordedIn(asAccount(ownArn(object).account) ?? asAccount(object.text("owner_id")));
}

/** From version 6 the provider stores each object's region and goes back there. Older state has it only in ARNs. */
function placeInRegion(object: RecordedObject): Placement {
  if (isOneOf(GLOBAL, object.type) || isOneOf(GLOBALLY_NAMED, object.type)) return INDEPENDENT;
  const stored = object.text("region");
  if (stored !== undefined && object.takes("region") && !isOneOf(REGION_IS_HELD, object.type)) {
    return object.isGiven("region") === false ? { kind: "inherited", scope: stored } : INDEPENDENT;
  }
  // Some regional types, such as permission sets, leave the region out of their ARN.
  return recordedIn(ownArn(object).region || object.identity("region"));
}

/** Only buckets need this. For all else the account and region settle it. */
function placeInPartition(object: RecordedObject): Placement {
  const partition = isOneOf(GLOBALLY_NAMED, object.type) ? ownArn(object).partition : undefined;
  return partition ? recordedIn(partition) : INDEPENDENT;
}

const SELECTS_REGION = {
  settings: ["region", "profile"],
  environment: ["AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"],
};

export const DIMENSIONS: readonly Dimension[] = [
  {
    name: "account",
    place: placeInAccount,
    signedIn: { dataSource: "aws_caller_identity", attributes: ["account_id"] },
    settings: ["assume_role", "assume_role_with_web_identity", "profile", "access_key"],
    environment: ["AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_ROLE_ARN"],
  },
  {
    name: "region",
    place: placeInRegion,
    signedIn: { dataSource: "aws_region", attributes: ["region", "name"] },
    ...SELECTS_REGION,
    followedBy: "region",
  },
  {
    name: "partition",
    place: placeInPartition,
    unlisted: true,
    signedIn: { dataSource: "aws_partition", attributes: ["partition"] },
    ...SELECTS_REGION,
  },
];
