// What keeps what working in AWS. It accepts these deletes in any order, and the user then hangs or leaks.
import type { PathsByType, SupportRule } from "../../cloud.js";

const IN_SUBNETS: PathsByType = {
  aws_autoscaling_group: ["vpc_zone_identifier"],
  aws_batch_compute_environment: ["compute_resources.subnets"],
  aws_codebuild_project: ["vpc_config.subnets"],
  aws_ecs_service: ["network_configuration.subnets"],
  aws_eks_cluster: ["vpc_config.subnet_ids"],
  aws_eks_fargate_profile: ["subnet_ids"],
  aws_eks_node_group: ["subnet_ids"],
  aws_emr_cluster: ["ec2_attributes.subnet_id"],
  aws_instance: ["subnet_id"],
  aws_lambda_function: ["vpc_config.subnet_ids"],
  aws_mwaa_environment: ["network_configuration.subnet_ids"],
  aws_nat_gateway: ["subnet_id"],
  aws_sagemaker_domain: ["subnet_ids"],
  aws_spot_instance_request: ["subnet_id"],
};

const FROM_TEMPLATES: PathsByType = {
  aws_autoscaling_group: [
    "launch_template.id",
    "launch_configuration",
    "mixed_instances_policy.launch_template.launch_template_specification.launch_template_id",
  ],
  aws_eks_node_group: ["launch_template.id"],
};

const NODES: PathsByType = {
  aws_eks_node_group: ["cluster_name"],
  aws_eks_fargate_profile: ["cluster_name"],
  // Nodes that EKS does not manage carry the tag kubernetes.io/cluster/NAME.
  aws_autoscaling_group: ["tag.key"],
};

export const SUPPORTS: readonly SupportRule[] = [
  {
    how: "a role's policies outlast what runs as it",
    supporters: {
      aws_iam_role_policy: ["role"],
      aws_iam_role_policy_attachment: ["role"],
      aws_iam_policy_attachment: ["roles"],
    },
    links: [
      { type: "aws_iam_instance_profile", from: "role", to: "name" },
      { type: "aws_launch_template", from: "iam_instance_profile.name", to: "id" },
      { type: "aws_launch_template", from: "iam_instance_profile.arn", to: "id" },
      { type: "aws_launch_configuration", from: "iam_instance_profile", to: "name" },
      { type: "aws_ecs_task_definition", from: "execution_role_arn", to: "family" },
      { type: "aws_ecs_task_definition", from: "task_role_arn", to: "family" },
      { type: "aws_iam_role", from: "name", to: "assume_role_policy" },
    ],
    users: {
      "aws_*": [
        "role",
        "role_arn",
        "iam_role",
        "iam_role_arn",
        "service_role",
        "service_role_arn",
        "execution_role_arn",
        "iam_instance_profile",
      ],
      ...FROM_TEMPLATES,
      aws_batch_compute_environment: ["compute_resources.instance_role"],
      aws_ecs_service: ["task_definition"],
      aws_eks_addon: ["service_account_role_arn"],
      aws_eks_cluster: ["compute_config.node_role_arn"],
      aws_eks_fargate_profile: ["pod_execution_role_arn"],
      aws_eks_node_group: ["node_role_arn", "launch_template.id"],
      aws_emr_cluster: ["ec2_attributes.instance_profile"],
      aws_spot_fleet_request: ["iam_fleet_role"],
    },
    // A controller in the cluster needs its service account's role to remove the load balancers and volumes it made.
    hosts: { aws_eks_cluster: ["identity.oidc.issuer"] },
  },
  {
    // A route holds its gateway's id, so the gateway stays in turn.
    how: "a subnet's route out outlasts what runs in it",
    supporters: { aws_route: ["route_table_id"], aws_route_table_association: ["subnet_id"] },
    links: [{ type: "aws_route_table_association", from: "route_table_id", to: "subnet_id" }],
    users: IN_SUBNETS,
  },
  {
    how: "an internet gateway cannot be detached while its network has public addresses",
    supporters: { aws_internet_gateway: ["vpc_id"], aws_internet_gateway_attachment: ["vpc_id"] },
    links: [{ type: "aws_subnet", from: "vpc_id", to: "id" }],
    users: { ...IN_SUBNETS, aws_lb: ["subnets"], aws_alb: ["subnets"], aws_elb: ["subnets"] },
  },
  {
    how: "a network's endpoints outlast what runs in it",
    supporters: { aws_vpc_endpoint: ["vpc_id"] },
    links: [{ type: "aws_subnet", from: "vpc_id", to: "id" }],
    users: {
      aws_ecs_service: ["network_configuration.subnets"],
      aws_eks_fargate_profile: ["subnet_ids"],
      aws_eks_node_group: ["subnet_ids"],
    },
  },
  {
    how: "a security group's rules outlast its members",
    supporters: {
      aws_security_group_rule: ["security_group_id"],
      aws_vpc_security_group_egress_rule: ["security_group_id"],
      aws_vpc_security_group_ingress_rule: ["security_group_id"],
    },
    links: [
      { type: "aws_launch_template", from: "vpc_security_group_ids", to: "id" },
      { type: "aws_launch_template", from: "network_interfaces.security_groups", to: "id" },
      { type: "aws_launch_configuration", from: "security_groups", to: "name" },
    ],
    users: {
      ...FROM_TEMPLATES,
      aws_batch_compute_environment: ["compute_resources.security_group_ids"],
      aws_ecs_service: ["network_configuration.security_groups"],
      aws_instance: ["vpc_security_group_ids"],
      aws_lambda_function: ["vpc_config.security_group_ids"],
    },
    // Other providers reach these through the rules.
    hosts: {
      aws_db_instance: ["vpc_security_group_ids"],
      aws_eks_cluster: ["vpc_config.security_group_ids", "vpc_config.cluster_security_group_id"],
      aws_rds_cluster: ["vpc_security_group_ids"],
    },
  },
  {
    how: "a cluster's nodes, add-ons and access outlast what runs on it",
    supporters: {
      ...NODES,
      aws_eks_access_entry: ["cluster_name"],
      aws_eks_access_policy_association: ["cluster_name"],
      aws_eks_addon: ["cluster_name"],
      aws_eks_pod_identity_association: ["cluster_name"],
      aws_iam_openid_connect_provider: ["url"],
      aws_iam_role: ["assume_role_policy"],
    },
    hosts: { aws_eks_cluster: ["name", "identity.oidc.issuer"] },
  },
  {
    how: "a cluster's capacity outlasts its services",
    supporters: { aws_ecs_cluster_capacity_providers: ["cluster_name"], aws_autoscaling_group: ["name"] },
    links: [
      { type: "aws_ecs_capacity_provider", from: "auto_scaling_group_provider.auto_scaling_group_arn", to: "name" },
      { type: "aws_ecs_cluster_capacity_providers", from: "capacity_providers", to: "cluster_name" },
    ],
    users: { aws_ecs_service: ["cluster"] },
  },
  {
    how: "a database cluster's instances outlast what is managed in it",
    supporters: { aws_rds_cluster_instance: ["cluster_identifier"] },
    hosts: { aws_rds_cluster: ["cluster_identifier"] },
  },
  {
    how: "IAM deletes nothing that is still attached",
    supporters: { aws_iam_role: ["name"], aws_iam_user: ["name"], aws_iam_group: ["name"] },
    users: {
      aws_iam_access_key: ["user"],
      aws_iam_group_membership: ["group", "users"],
      "aws_iam_group_policy*": ["group"],
      aws_iam_instance_profile: ["role"],
      aws_iam_policy_attachment: ["roles", "users", "groups"],
      "aws_iam_role_policy*": ["role"],
      aws_iam_user_group_membership: ["user", "groups"],
      aws_iam_user_login_profile: ["user"],
      "aws_iam_user_policy*": ["user"],
    },
  },
  {
    how: "a database holds its subnet, parameter and option groups by name",
    supporters: {
      aws_db_option_group: ["name"],
      aws_db_parameter_group: ["name"],
      aws_db_subnet_group: ["name"],
      aws_elasticache_parameter_group: ["name"],
      aws_elasticache_subnet_group: ["name"],
      aws_rds_cluster_parameter_group: ["name"],
    },
    users: {
      aws_db_instance: ["db_subnet_group_name", "parameter_group_name", "option_group_name"],
      aws_elasticache_cluster: ["subnet_group_name", "parameter_group_name"],
      aws_elasticache_replication_group: ["subnet_group_name", "parameter_group_name"],
      aws_rds_cluster: ["db_subnet_group_name", "db_cluster_parameter_group_name"],
      aws_rds_cluster_instance: ["db_subnet_group_name", "db_parameter_group_name"],
    },
  },
];

export const SAFEGUARDS: readonly SupportRule[] = [
  {
    how: "a bucket that stays keeps its access rules, encryption and versions",
    supporters: {
      aws_s3_bucket_object_lock_configuration: ["bucket"],
      aws_s3_bucket_ownership_controls: ["bucket"],
      aws_s3_bucket_policy: ["bucket"],
      aws_s3_bucket_public_access_block: ["bucket"],
      aws_s3_bucket_server_side_encryption_configuration: ["bucket"],
      aws_s3_bucket_versioning: ["bucket"],
    },
    users: { aws_s3_bucket: ["bucket"] },
  },
];

export const BACK_REFERENCES: PathsByType = {
  "aws_*": ["tags", "tags_all"],
  aws_alb_target_group: ["load_balancer_arns"],
  aws_db_instance: ["replicas"],
  aws_ec2_transit_gateway: ["association_default_route_table_id", "propagation_default_route_table_id"],
  aws_eip: ["association_id"],
  aws_lb_target_group: ["load_balancer_arns"],
  aws_network_interface: ["attachment"],
  aws_rds_global_cluster: ["global_cluster_members"],
  aws_vpc: ["default_network_acl_id", "default_route_table_id", "default_security_group_id", "main_route_table_id"],
};
