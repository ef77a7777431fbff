// What lies inside what in AWS. AWS refuses to delete a container that is not empty, which guards.ts finds first.
import { textAt } from "../../attributes.js";
import { joined } from "../../keys.js";
import type { Relations } from "../../relations.js";

const BUCKET = ["aws_s3_bucket"];

export const AWS_RELATIONS: Relations = {
  serviceOf: (settings) => textAt(settings, "endpoints.s3") ?? "",
  namedWithin: [
    "cluster",
    "cluster_name",
    "group",
    "region",
    "role",
    "set_identifier",
    "type",
    "user",
    "vpc_id",
    "zone_id",
  ],
  namedBy: {
    aws_s3_bucket: ["bucket"],
    aws_db_instance: ["identifier"],
    aws_key_pair: ["key_name"],
    aws_lambda_function: ["function_name"],
    aws_rds_cluster: ["cluster_identifier"],
  },
  contains: [
    {
      noun: "bucket",
      containers: joined(BUCKET, "bucket"),
      contents: joined(["aws_s3_bucket_*", "aws_s3_object", "aws_s3_object_copy"], "bucket"),
      // The policy is not among them, since it may be what denies the delete.
      shields: [
        "aws_s3_bucket_object_lock_configuration",
        "aws_s3_bucket_ownership_controls",
        "aws_s3_bucket_public_access_block",
        "aws_s3_bucket_server_side_encryption_configuration",
        "aws_s3_bucket_versioning",
      ],
    },
    {
      noun: "zone",
      containers: joined(["aws_route53_zone"], "zone_id"),
      contents: joined(["aws_route53_record"], "zone_id"),
    },
  ],
};
