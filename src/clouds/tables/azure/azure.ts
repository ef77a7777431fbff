// Microsoft Azure, through azurerm 3 and 4, and azapi.
import type { Value } from "../../../values/value.js";
import { textAt } from "../../attributes.js";
import {
  recordedIn,
  UNRECORDED,
  WIDER,
  type Cloud,
  type Dimension,
  type Ids,
  type Placement,
  type RecordedObject,
} from "../../cloud.js";
import type { ScopeInputs } from "../../scope-inputs.js";
import { AZURE_RELATIONS } from "./containers.js";
import { ERRORS, readLog } from "./errors.js";
import { AZURE_LEFTOVERS } from "./leftovers.js";
import { BACK_REFERENCES, SAFEGUARDS, SUPPORTS } from "./order.js";

const RESOURCE_ID = /^\/(?:subscriptions|providers)\//i;

const subscriptionIn = (id: string | undefined): string | undefined =>
  /^\/subscriptions\/([^/|]+)/i.exec(id ?? "")?.[1]?.toLowerCase();

function placeInSubscription(object: RecordedObject): Placement {
  const id = object.text("id")?.toLowerCase() ?? "";
  const subscription = subscriptionIn(id);
  // Another tenant is told "not found" of a management group. An id that is a URL is looked up in the subscription.
  if (subscription === undefined) return id.startsWith("/providers/") ? WIDER : UNRECORDED;

  const isPlacedByName = object.takes("resource_group_name") && object.text("resource_group_name") !== undefined;
  const hasParent = Object.keys(object.attributes).some((name) => {
    const held = /_id$|^scope$/.test(name) ? object.text(name)?.toLowerCase() : undefined;
    if (held === undefined || (held !== subscription && subscriptionIn(held) !== subscription)) return false;
    const isAbove = id === held || id.startsWith(`${held}/`) || id.startsWith(`${held}|`);
    return (isAbove || !isPlacedByName) && object.isGiven(name) !== false;
  });
  return hasParent ? { kind: "given", scope: subscription } : recordedIn(subscription);
}

const subscriptionFrom = (clientConfig: string): Dimension => ({
  name: "subscription",
  place: placeInSubscription,
  signedIn: { dataSource: clientConfig, attributes: ["subscription_id"] },
  settings: ["subscription_id"],
  environment: ["ARM_SUBSCRIPTION_ID"],
  followedBy: "subscription_id",
});

/** A URL, such as a blob's, keeps its case. An id that names no subscription can repeat in another tenant. */
function unique(_type: string, value: Value): string | undefined {
  const id = textAt(value, "id") ?? "";
  if (subscriptionIn(id) !== undefined) return id.toLowerCase();
  return id.startsWith("https://") ? id : undefined;
}

const IDS: Ids = {
  shape: RESOURCE_ID,
  attributes: ["id", "resource_manager_id"],
  normalize: (text) => (text.startsWith("/") && RESOURCE_ID.test(text) ? text.toLowerCase() : undefined),
  nested: /^\/subscriptions\/[^/]+\/[^/]+\/./,
  unique,
};

const REFUSALS = {
  errors: ERRORS,
  errorCode: /(?:\bCode[=:] ?"|"code": ?"|with error: |ERROR CODE: )(\w+)/,
  blockersNamed: {
    after: /(?:used|in use|referenced) by|(?:allocated|attached) to|still exist within|nested resource/i,
    id: /\/subscriptions\/[^\s"'`,;\\]*[^\s"'`,;\\.)\]]/gi,
  },
};

const INPUTS: ScopeInputs = { environment: /^(?:ARM|AZURE)_/, files: ["~/.azure/azureProfile.json"] };

export const azapi: Cloud = {
  providers: ["azapi"],
  remote: true,
  dimensions: [subscriptionFrom("azapi_client_config")],
  relations: AZURE_RELATIONS,
  inputs: INPUTS,
  ...REFUSALS,
  ids: {
    ...IDS,
    borrowed: ["azapi_update_resource", "azapi_resource_action"],
    unique: (type, value) => (type === "azapi_resource" ? unique(type, value) : undefined),
  },
};

export const azure: Cloud = {
  providers: ["azurerm"],
  remote: true,
  dimensions: [subscriptionFrom("azurerm_client_config")],
  inputs: INPUTS,
  servers: [
    "azurerm_dashboard_grafana",
    "azurerm_databricks_workspace",
    "azurerm_kubernetes_cluster",
    "azurerm_mssql_server",
    "azurerm_mysql_*server",
    "azurerm_postgresql_*server",
    "azurerm_redhat_openshift_cluster",
  ],
  ...REFUSALS,
  readLog,
  ids: {
    ...IDS,
    borrowed: [
      "azurerm_subnet_*_association",
      "azurerm_*_customer_managed_key",
      "azurerm_storage_account_network_rules",
      "azurerm_storage_account_queue_properties",
      "azurerm_storage_account_static_website",
      "azurerm_app_service_source_control",
    ],
    backReferences: BACK_REFERENCES,
  },
  naming: [
    { types: ["azurerm_public_ip"], by: ["name", "resource_group_name"], exclusive: ["domain_name_label"] },
    {
      types: ["azurerm_network_interface"],
      by: ["name", "resource_group_name"],
      exclusive: ["ip_configuration.public_ip_address_id", "internal_dns_name_label"],
      assigned: ["ip_configuration.private_ip_address"],
    },
    {
      types: [
        "azurerm_application_security_group",
        "azurerm_firewall_policy",
        "azurerm_nat_gateway",
        "azurerm_network_security_group",
        "azurerm_public_ip_prefix",
        "azurerm_route_table",
        "azurerm_service_plan",
        "azurerm_user_assigned_identity",
        "azurerm_web_application_firewall_policy",
      ],
      by: ["name", "resource_group_name"],
    },
    { types: ["azurerm_subnet"], by: ["name"], ranges: ["address_prefixes"] },
    { types: ["azurerm_lb_backend_address_pool", "azurerm_lb_probe"], by: ["name"] },
  ],
  fingerprints: [
    { types: ["azurerm_linux_virtual_machine", "azurerm_windows_virtual_machine"], path: "virtual_machine_id" },
    { types: ["azurerm_user_assigned_identity"], path: "principal_id" },
    { types: ["azurerm_virtual_network"], path: "guid" },
  ],
  relations: AZURE_RELATIONS,
  leftovers: AZURE_LEFTOVERS,
  // Azure names the holder in its other refusals.
  blockers: [
    {
      types: ["azurerm_route_table"],
      finds: "subnet",
      dataSource: "azurerm_route_table",
      arguments: { name: "{name}", resource_group_name: "{resource_group_name}" },
      results: "subnets",
    },
  ],
  supports: SUPPORTS,
  safeguards: SAFEGUARDS,
  supportKey: (text) => text.toLowerCase(),
  locks: { azurerm_management_lock: ["scope"] },
  seconds: {
    azurerm_api_management: [2400, 900],
    azurerm_application_gateway: [600, 300],
    azurerm_bastion_host: [600, 480],
    azurerm_container_app_environment: [180, 600],
    azurerm_cosmosdb_account: [300, 600],
    azurerm_firewall: [480, 420],
    azurerm_key_vault: [150, 600],
    azurerm_kubernetes_cluster: [360, 300],
    azurerm_kubernetes_cluster_node_pool: [240, 120],
    azurerm_linux_virtual_machine: [60, 60],
    azurerm_linux_virtual_machine_scale_set: [90, 90],
    azurerm_mssql_managed_instance: [3600, 1200],
    azurerm_mssql_server: [90, 20],
    azurerm_mysql_flexible_server: [300, 60],
    azurerm_network_interface: [10, 12],
    azurerm_postgresql_flexible_server: [300, 60],
    azurerm_private_dns_zone_virtual_network_link: [40, 40],
    azurerm_private_endpoint: [60, 60],
    azurerm_redis_cache: [1200, 180],
    azurerm_resource_group: [10, 20],
    azurerm_subnet: [5, 12],
    azurerm_virtual_network: [6, 12],
    azurerm_virtual_network_gateway: [1800, 720],
    azurerm_windows_virtual_machine: [120, 60],
  },
};
