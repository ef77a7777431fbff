// What keeps what working in Azure, and which ids in attributes are not held.
import type { PathsByType, SupportRule } from "../../cloud.js";

const MACHINES: PathsByType = {
  azurerm_linux_virtual_machine: ["network_interface_ids"],
  azurerm_windows_virtual_machine: ["network_interface_ids"],
  azurerm_virtual_machine: ["network_interface_ids"],
};

export const SUPPORTS: readonly SupportRule[] = [
  {
    how: "an interface cannot change while its machine is being deleted",
    supporters: { "azurerm_network_interface_*_association": ["network_interface_id"] },
    users: MACHINES,
  },
  {
    how: "a subnet's route out and its rules outlast what runs in it",
    supporters: {
      azurerm_subnet_nat_gateway_association: ["subnet_id"],
      azurerm_subnet_route_table_association: ["subnet_id"],
      azurerm_subnet_network_security_group_association: ["subnet_id"],
      azurerm_nat_gateway_public_ip_association: ["nat_gateway_id"],
      azurerm_nat_gateway_public_ip_prefix_association: ["nat_gateway_id"],
      azurerm_route: ["route_table_name"],
      azurerm_network_security_rule: ["network_security_group_name"],
    },
    links: [
      { type: "azurerm_route_table", from: "name", to: "id" },
      { type: "azurerm_network_security_group", from: "name", to: "id" },
      { type: "azurerm_subnet_nat_gateway_association", from: "nat_gateway_id", to: "subnet_id" },
      { type: "azurerm_subnet_route_table_association", from: "route_table_id", to: "subnet_id" },
      { type: "azurerm_subnet_network_security_group_association", from: "network_security_group_id", to: "subnet_id" },
      { type: "azurerm_network_interface", from: "ip_configuration.subnet_id", to: "id" },
    ],
    users: {
      ...MACHINES,
      "azurerm_*_virtual_machine_scale_set": ["network_interface.ip_configuration.subnet_id"],
      azurerm_kubernetes_cluster: ["default_node_pool.vnet_subnet_id"],
      azurerm_kubernetes_cluster_node_pool: ["vnet_subnet_id"],
      azurerm_application_gateway: ["gateway_ip_configuration.subnet_id"],
      azurerm_bastion_host: ["ip_configuration.subnet_id"],
      azurerm_api_management: ["virtual_network_configuration.subnet_id"],
      azurerm_container_app_environment: ["infrastructure_subnet_id"],
      azurerm_mssql_managed_instance: ["subnet_id"],
    },
  },
  {
    how: "an identity's roles outlast what runs as it",
    supporters: { azurerm_role_assignment: ["principal_id"], azurerm_key_vault_access_policy: ["object_id"] },
    links: [{ type: "azurerm_user_assigned_identity", from: "principal_id", to: "id" }],
    users: {
      "azurerm_*": ["identity.identity_ids"],
      azurerm_kubernetes_cluster: ["kubelet_identity.user_assigned_identity_id"],
    },
    // A cluster removes a service's load balancer under its own identity.
    hosts: { azurerm_kubernetes_cluster: ["identity.principal_id", "kubelet_identity.object_id"] },
  },
  {
    how: "access to a vault outlasts its secrets, keys and certificates",
    supporters: { azurerm_role_assignment: ["scope"], azurerm_key_vault_access_policy: ["key_vault_id"] },
    users: {
      azurerm_key_vault_secret: ["key_vault_id"],
      azurerm_key_vault_key: ["key_vault_id"],
      azurerm_key_vault_certificate: ["key_vault_id"],
    },
  },
  {
    how: "a cluster's nodes, and access to it, outlast what runs on them",
    supporters: { azurerm_kubernetes_cluster_node_pool: ["kubernetes_cluster_id"], azurerm_role_assignment: ["scope"] },
    hosts: { azurerm_kubernetes_cluster: ["id"] },
  },
];

export const SAFEGUARDS: readonly SupportRule[] = [
  {
    how: "a storage account that stays keeps its network rules and its key",
    supporters: {
      azurerm_storage_account_customer_managed_key: ["storage_account_id"],
      azurerm_storage_account_network_rules: ["storage_account_id"],
    },
    users: { azurerm_storage_account: ["id"] },
  },
];

export const BACK_REFERENCES: PathsByType = {
  "azurerm_*": ["tags"],
  azurerm_firewall_policy: ["firewalls", "child_policies", "rule_collection_groups"],
  azurerm_lb: [
    "frontend_ip_configuration.inbound_nat_rules",
    "frontend_ip_configuration.load_balancer_rules",
    "frontend_ip_configuration.outbound_rules",
  ],
  azurerm_lb_backend_address_pool: [
    "backend_ip_configurations",
    "inbound_nat_rules",
    "load_balancing_rules",
    "outbound_rules",
  ],
  azurerm_lb_nat_rule: ["backend_ip_configuration_id"],
  azurerm_lb_probe: ["load_balancer_rules"],
  azurerm_network_ddos_protection_plan: ["virtual_network_ids"],
  azurerm_network_interface: ["virtual_machine_id"],
  azurerm_resource_group: ["managed_by"],
  azurerm_route_table: ["subnets"],
  azurerm_virtual_network: ["subnet.id"],
  azurerm_web_application_firewall_policy: ["http_listener_ids", "path_based_rule_ids"],
};
