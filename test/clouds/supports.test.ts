import { expect, test } from "vitest";
import { findSupports } from "../../src/clouds/rules/supports.js";
import { fromPlain } from "../../src/values/plain.js";
import { sourceOf } from "./support.js";

/** Each pair is "user < supporter"; a host stands in brackets. */
function pairs(stack: Record<string, object>): string[] {
  const objects = Object.entries(stack).map(([key, attributes]) => {
    const type = key.split(".")[0]!;
    return { key: key.split(".")[1]!, type, source: sourceOf(type.split("_")[0]!), value: fromPlain(attributes) };
  });
  const all = findSupports(objects).flatMap(({ supporters, users, hosts }) =>
    [...users, ...hosts.map((host) => `[${host}]`)].flatMap((user) =>
      supporters.map((supporter) => `${user} < ${supporter}`),
    ),
  );
  return [...new Set(all)].sort();
}

const role = (name: string) => `arn:aws:iam::111111111111:role/team/${name}`;
const ISSUER = "oidc.eks.eu-west-1.amazonaws.com/id/A1B2";
const trusting = (issuer: string) => JSON.stringify({ Condition: { StringEquals: { [`${issuer}:sub`]: "a/b" } } });
const GROUP = "/subscriptions/s/resourceGroups/web";
const NIC = `${GROUP}/providers/Microsoft.Network/networkInterfaces/a`;

test.each<[string, Record<string, object>, string[]]>([
  [
    "a role's policies outlast its function, and no other",
    {
      "aws_iam_role_policy.inline": { role: "worker" },
      "aws_iam_role_policy_attachment.attached": { role: "worker" },
      "aws_lambda_function.worker": { role: role("worker") },
      "aws_lambda_function.other": { role: role("other") },
    },
    ["worker < attached", "worker < inline"],
  ],
  [
    "they reach a group of machines through its profile and template",
    {
      "aws_iam_role_policy.policy": { role: "node" },
      "aws_iam_instance_profile.profile": { role: "node", name: "nodes" },
      "aws_launch_template.template": {
        id: "lt-1",
        iam_instance_profile: [{ arn: "arn:aws:iam::1:instance-profile/nodes" }],
      },
      "aws_autoscaling_group.machines": { launch_template: [{ id: "lt-1" }] },
    },
    ["machines < policy"],
  ],
  [
    "and a service through its task definition",
    {
      "aws_iam_role_policy.policy": { role: "task" },
      "aws_ecs_task_definition.task": { family: "web", execution_role_arn: role("task") },
      "aws_ecs_service.service": { task_definition: "arn:aws:ecs:r:1:task-definition/web:7" },
    },
    ["service < policy"],
  ],
  [
    "a route out outlasts what runs in its subnets",
    {
      "aws_route.out": { route_table_id: "rtb-1" },
      "aws_route_table_association.link": { route_table_id: "rtb-1", subnet_id: "subnet-1" },
      "aws_eks_node_group.nodes": { subnet_ids: ["subnet-1"] },
      "aws_instance.elsewhere": { subnet_id: "subnet-2" },
    },
    ["nodes < link", "nodes < out"],
  ],
  [
    "a cluster's nodes and add-ons outlast what is managed through it",
    {
      "aws_eks_cluster.cluster": { name: "main" },
      "aws_eks_node_group.nodes": { cluster_name: "main" },
      "aws_eks_addon.dns": { cluster_name: "main" },
      "aws_autoscaling_group.own": { tag: [{ key: "kubernetes.io/cluster/main" }] },
    },
    ["[cluster] < dns", "[cluster] < nodes", "[cluster] < own"],
  ],
  [
    "so do the roles of its service accounts, and their policies",
    {
      "aws_eks_cluster.cluster": { name: "main", identity: [{ oidc: [{ issuer: `https://${ISSUER}` }] }] },
      "aws_iam_role.controller": { name: "controller", assume_role_policy: trusting(ISSUER) },
      "aws_iam_role_policy_attachment.rights": { role: "controller" },
      "aws_iam_role.elsewhere": { name: "elsewhere", assume_role_policy: trusting(`${ISSUER}C3`) },
    },
    ["[cluster] < controller", "[cluster] < rights", "rights < controller"],
  ],
  [
    "and the roles of an AKS cluster's own identity",
    {
      "azurerm_kubernetes_cluster.cluster": { identity: [{ principal_id: "p-1" }] },
      "azurerm_role_assignment.network": { principal_id: "p-1" },
      "azurerm_role_assignment.other": { principal_id: "p-2" },
    },
    ["[cluster] < network"],
  ],
  [
    "a machine goes before its interface's association",
    {
      "azurerm_network_interface_security_group_association.association": { network_interface_id: NIC },
      "azurerm_linux_virtual_machine.machine": { network_interface_ids: [NIC.toUpperCase()] },
    },
    ["machine < association"],
  ],
  [
    "a lock goes first",
    {
      "azurerm_resource_group.group": { id: GROUP },
      "azurerm_network_interface.nic": { id: NIC },
      "azurerm_management_lock.lock": { id: `${GROUP}/providers/Microsoft.Authorization/locks/l`, scope: GROUP },
    },
    ["lock < group", "lock < nic"],
  ],
  [
    "a service account's roles outlast its nodes",
    {
      "google_project_iam_member.grant": { member: "serviceAccount:n@p.example" },
      "google_container_node_pool.nodes": { node_config: [{ service_account: "n@p.example" }] },
    },
    ["nodes < grant"],
  ],
  ["an unknown provider has none", { "other_policy.a": { role: "x" }, "other_function.b": { role: "x" } }, []],
])("%s", (_name, stack, expected) => {
  expect(pairs(stack)).toEqual(expected);
});
