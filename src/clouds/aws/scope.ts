// The account and region that an AWS object is in.
import { isOneOf } from "../attributes.js";
import {
  INDEPENDENT,
  UNRECORDED,
  recordedIn,
  type Dimension,
  type Placement,
  type RecordedObject,
  type Types,
} from "../cloud.js";

/** Their `arn` is an argument, which names another object. */
export const ARN_IS_HELD: Types = [
  "aws_cloudwatch_event_target",
  "aws_lakeformation_resource",
  "aws_notifications_channel_association",
  "aws_sns_topic_data_protection_policy",
  "aws_sns_topic_policy",
];

/** Their id, ARN or owner may be that of an account which shares with, or is managed by, the signed-in one. */
const CROSS_ACCOUNT: Types = [
  "aws_*_accepter",
  "aws_*_member",
  "aws_*_admin_account",
  "aws_account_*",
  "aws_cloudformation_stack_set_instance",
  "aws_codeartifact_*",
  "aws_controltower_*",
  "aws_dx_hosted_*",
  "aws_ec2_transit_gateway_*attachment",
  "aws_glue_catalog_*",
  "aws_identitystore_*",
  "aws_lakeformation_*",
  "aws_networkmanager_*",
  "aws_organizations_*",
  "aws_quicksight_*",
  "aws_ram_*",
  "aws_route53profiles_*association",
  "aws_securityhub_*",
  "aws_servicecatalog_*",
  "aws_sns_topic_subscription",
  "aws_ssoadmin_*",
  "aws_vpclattice_*_association",
];

/** Bucket names are global, so another account is denied, and is never told "not found". */
const GLOBALLY_NAMED: Types = ["aws_s3_bucket", "aws_s3_bucket_*", "aws_s3_object", "aws_s3_object_copy"];

/** Found from any region, or named after an object in another. */
const ANY_REGION: Types = [
  ...GLOBALLY_NAMED,
  "aws_account_*",
  "aws_bcmdataexports_*",
  "aws_billing_*",
  "aws_budgets_*",
  "aws_ce_*",
  "aws_cloudfront*",
  "aws_costoptimizationhub_*",
  "aws_cur_*",
  "aws_db_instance_automated_backups_replication",
  "aws_dx_gateway*",
  "aws_dynamodb_global_table",
  "aws_dynamodb_table_replica",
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

/** The parts of the object's own ARN. An id that repeats an argument is the ARN of the object that it is attached to. */
function ownArn(object: RecordedObject): readonly string[] {
  if (isOneOf(ARN_IS_HELD, object.type)) return [];
  const id = object.text("id");
  const isBorrowed = (): boolean =>
    Object.keys(object.attributes).some((name) => {
      const held = name === "id" ? undefined : object.text(name);
      return held?.startsWith("arn:") && id?.startsWith(held) && object.takes(name);
    });
  const arn = object.text("arn") ?? (id?.startsWith("arn:") && !isBorrowed() ? id : undefined);
  return arn?.startsWith("arn:") ? arn.split(":", 5) : [];
}

const asAccount = (text: string | undefined): string | undefined => (/^\d{12}$/.test(text ?? "") ? text : undefined);

function placeInAccount(object: RecordedObject): Placement {
  if (object.text("account_id") !== undefined && object.isGiven("account_id") !== false) return UNRECORDED;
  // An identity holds the account that the provider was signed in to, whoever owns the object.
  const signedIn = asAccount(object.identity("account_id"));
  if (signedIn !== undefined) return recordedIn(signedIn);
  if (isOneOf(GLOBALLY_NAMED, object.type)) return INDEPENDENT;
  if (isOneOf(CROSS_ACCOUNT, object.type)) return UNRECORDED;
  return recordedIn(asAccount(ownArn(object)[4]) ?? asAccount(object.text("owner_id")));
}

/** From version 6 the provider stores each object's region and goes back there. Older state has it only in ARNs. */
function placeInRegion(object: RecordedObject): Placement {
  if (isOneOf(ANY_REGION, object.type)) return INDEPENDENT;
  const stored = object.text("region");
  if (stored !== undefined && object.takes("region")) {
    return object.isGiven("region") === false ? { kind: "inherited", scope: stored } : INDEPENDENT;
  }
  const region = ownArn(object)[3];
  if (region === "") return INDEPENDENT;
  return recordedIn(region ?? object.identity("region"));
}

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
    settings: ["region", "profile"],
    environment: ["AWS_REGION", "AWS_DEFAULT_REGION", "AWS_PROFILE"],
    followedBy: "region",
  },
];
