// The arguments that have a provider report a delete as done, and leave the object as it is.
// Most have one name across providers, so these rules hold for a provider without a table too.
import type { AttributePath, Types } from "../cloud.js";

export type LeftAliveRule = Readonly<{
  types: Types;
  /** Without it, the provider never deletes an object of the type. */
  when?: readonly [attribute: string, value: boolean | string];
  /** The id of what the object is a part of, and still goes with. */
  partOf?: AttributePath;
}>;

const ANY: Types = ["*"];
const SKIP_DESTROY = ["skip_destroy", true] as const;

/** The first rule that applies decides. */
export const LEFT_ALIVE: readonly LeftAliveRule[] = [
  { types: ["aws_s3_bucket_public_access_block"], when: SKIP_DESTROY, partOf: "bucket" },
  { types: ["aws_volume_attachment"], when: SKIP_DESTROY, partOf: "instance_id" },
  { types: ["aws_lambda_provisioned_concurrency_config"], when: SKIP_DESTROY, partOf: "function_name" },
  { types: ["aws_cloudformation_stack_instances"], when: ["retain_stacks", true] },
  { types: ["aws_cloudformation_stack_set_instance"], when: ["retain_stack", true] },
  { types: ["aws_servicecatalog_provisioned_product"], when: ["retain_physical_resources", true] },
  { types: ["aws_default_vpc", "aws_default_subnet"], when: ["force_destroy", false] },
  { types: ["google_sql_database", "google_sql_user"], when: ["deletion_policy", "ABANDON"], partOf: "instance" },
  { types: ["google_*"], when: ["deletion_policy", "ABANDON"] },
  { types: ["google_kms_key_ring", "google_app_engine_application"] },
  { types: ["kubectl_manifest"], when: ["apply_only", true] },
  { types: ["postgresql_role"], when: ["skip_drop_role", true] },
  { types: ["docker_image"], when: ["keep_locally", true] },
  { types: ["docker_registry_image"], when: ["keep_remotely", true] },
  { types: ["github_repository", "gitlab_project"], when: ["archive_on_destroy", true] },
  { types: ["vault_generic_endpoint"], when: ["disable_delete", true] },
  { types: ANY, when: SKIP_DESTROY },
  { types: ANY, when: ["skip_delete", true] },
  { types: ANY, when: ["keep_on_destroy", true] },
  { types: ANY, when: ["retain_on_delete", true] },
];
