import type { AttributeSchema } from "../../values/schema.js";
import { BOOL, mapType, NUMBER, setType, STRING, type Type } from "../../values/types.js";
import { settingsSchema } from "../settings.js";

const STRINGS = setType(STRING);
const TAGS = mapType(STRING);

function nested(types: Readonly<Record<string, Type>>): AttributeSchema {
  const block = settingsSchema(types);
  return { type: block.type, nested: { nesting: "single", block }, optional: true };
}

const ROLE = { role_arn: STRING, session_name: STRING, duration: STRING, policy: STRING, policy_arns: STRINGS };

/** The spellings from before there was `assume_role`. */
export const FLAT_ROLE_SETTINGS = {
  role_arn: STRING,
  session_name: STRING,
  external_id: STRING,
  assume_role_duration_seconds: NUMBER,
  assume_role_policy: STRING,
  assume_role_policy_arns: STRINGS,
  assume_role_tags: TAGS,
  assume_role_transitive_tag_keys: STRINGS,
};

/** The key provider for AWS KMS has these too. */
export const SIGN_IN_SETTINGS = {
  access_key: STRING,
  secret_key: STRING,
  token: STRING,
  profile: STRING,
  shared_config_files: STRINGS,
  shared_credentials_files: STRINGS,
  allowed_account_ids: STRINGS,
  forbidden_account_ids: STRINGS,
  ec2_metadata_service_endpoint: STRING,
  ec2_metadata_service_endpoint_mode: STRING,
  skip_credentials_validation: BOOL,
  skip_metadata_api_check: BOOL,
  skip_requesting_account_id: BOOL,
  region: STRING,
  sts_region: STRING,
  use_dualstack_endpoint: BOOL,
  use_fips_endpoint: BOOL,
  http_proxy: STRING,
  https_proxy: STRING,
  no_proxy: STRING,
  insecure: BOOL,
  custom_ca_bundle: STRING,
  max_retries: NUMBER,
  retry_mode: STRING,
  assume_role: nested({ ...ROLE, external_id: STRING, tags: TAGS, transitive_tag_keys: STRINGS }),
  assume_role_with_web_identity: nested({ ...ROLE, web_identity_token: STRING, web_identity_token_file: STRING }),
};

export const schema = settingsSchema({
  bucket: STRING,
  key: STRING,
  workspace_key_prefix: STRING,
  use_lockfile: BOOL,
  dynamodb_table: STRING,
  acl: STRING,
  state_tags: TAGS,
  lock_tags: TAGS,
  encrypt: BOOL,
  kms_key_id: STRING,
  sse_customer_key: STRING,
  skip_s3_checksum: BOOL,

  shared_credentials_file: STRING,
  ...FLAT_ROLE_SETTINGS,
  skip_region_validation: BOOL,

  endpoint: STRING,
  dynamodb_endpoint: STRING,
  iam_endpoint: STRING,
  sts_endpoint: STRING,
  force_path_style: BOOL,
  use_path_style: BOOL,
  endpoints: nested({ s3: STRING, dynamodb: STRING, iam: STRING, sts: STRING }),
  ...SIGN_IN_SETTINGS,
});
