// What docs/reference/leftover-types.md says besides the lists.

export const TYPES_INTRODUCTION = `# The types of leftover that rewild can find

[Leftovers](leftovers.md) gives the rules. \`test/clouds/schemas.test.ts\` makes this page from rewild's tables and the providers' schemas.

A type that is marked "tried" was found and swept through the real provider on a local cloud. The others were only checked against the provider's schema. None was run against a real cloud.
`;

const AWS = `cloudwatch_event_rule cloudwatch_log_group db_subnet_group dynamodb_table ebs_snapshot ebs_volume ecr_repository
  ecs_cluster eip iam_policy iam_role iam_user instance internet_gateway kms_key lambda_function launch_template lb
  lb_target_group network_acl network_interface route53_zone route_table secretsmanager_secret security_group sns_topic
  sqs_queue ssm_parameter subnet vpc`;

const typesOf = (provider: string, names: string) => names.split(/\s+/).map((name) => `${provider}_${name}`);

export const TRIED = [
  ...typesOf("aws", AWS),
  ...typesOf("azurerm", "managed_disk network_security_group"),
  ...typesOf("kubernetes", "config_map_v1 deployment_v1 persistent_volume_claim_v1 secret_v1"),
];
