// How Azure objects outside state are found, and which of them may be swept.
import type { Value } from "../../../values/value.js";
import { textAt, textMapAt, textsAt } from "../../attributes.js";
import type { Leftovers, Query, Sighting, Tags, Trail } from "../../leftovers.js";

/** The types that import each kind of Resource Manager object, without their `azurerm_`. Several are tried in turn. */
const KINDS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  "Microsoft.AlertsManagement": { smartDetectorAlertRules: "monitor_smart_detector_alert_rule" },
  "Microsoft.ApiManagement": { service: "api_management" },
  "Microsoft.App": {
    containerApps: "container_app",
    jobs: "container_app_job",
    managedEnvironments: "container_app_environment",
  },
  "Microsoft.AppConfiguration": { configurationStores: "app_configuration" },
  "Microsoft.Automation": { automationAccounts: "automation_account" },
  "Microsoft.Cache": { redis: "redis_cache" },
  "Microsoft.CognitiveServices": { accounts: "cognitive_account" },
  "Microsoft.Compute": {
    availabilitySets: "availability_set",
    diskEncryptionSets: "disk_encryption_set",
    disks: "managed_disk",
    images: "image",
    proximityPlacementGroups: "proximity_placement_group",
    snapshots: "snapshot",
    sshPublicKeys: "ssh_public_key",
    virtualMachines: "linux_virtual_machine windows_virtual_machine",
    virtualMachineScaleSets: "linux_virtual_machine_scale_set windows_virtual_machine_scale_set",
  },
  "Microsoft.ContainerInstance": { containerGroups: "container_group" },
  "Microsoft.ContainerRegistry": { registries: "container_registry" },
  "Microsoft.ContainerService": { managedClusters: "kubernetes_cluster" },
  "Microsoft.DataFactory": { factories: "data_factory" },
  "Microsoft.DBforMySQL": { flexibleServers: "mysql_flexible_server" },
  "Microsoft.DBforPostgreSQL": { flexibleServers: "postgresql_flexible_server" },
  "Microsoft.DocumentDB": { databaseAccounts: "cosmosdb_account" },
  "Microsoft.EventGrid": { systemTopics: "eventgrid_system_topic", topics: "eventgrid_topic" },
  "Microsoft.EventHub": { namespaces: "eventhub_namespace" },
  "Microsoft.Insights": {
    actionGroups: "monitor_action_group",
    components: "application_insights",
    dataCollectionRules: "monitor_data_collection_rule",
    metricAlerts: "monitor_metric_alert",
  },
  "Microsoft.KeyVault": { vaults: "key_vault" },
  "Microsoft.Logic": { workflows: "logic_app_workflow" },
  "Microsoft.ManagedIdentity": { userAssignedIdentities: "user_assigned_identity" },
  "Microsoft.Network": {
    applicationGateways: "application_gateway",
    applicationSecurityGroups: "application_security_group",
    azureFirewalls: "firewall",
    bastionHosts: "bastion_host",
    dnsZones: "dns_zone",
    firewallPolicies: "firewall_policy",
    ipGroups: "ip_group",
    loadBalancers: "lb",
    localNetworkGateways: "local_network_gateway",
    natGateways: "nat_gateway",
    networkInterfaces: "network_interface",
    networkSecurityGroups: "network_security_group",
    privateDnsZones: "private_dns_zone",
    "privateDnsZones/virtualNetworkLinks": "private_dns_zone_virtual_network_link",
    privateEndpoints: "private_endpoint",
    publicIPAddresses: "public_ip",
    publicIPPrefixes: "public_ip_prefix",
    routeTables: "route_table",
    trafficManagerProfiles: "traffic_manager_profile",
    virtualNetworkGateways: "virtual_network_gateway",
    virtualNetworks: "virtual_network",
    "virtualNetworks/subnets": "subnet",
  },
  "Microsoft.OperationalInsights": { workspaces: "log_analytics_workspace" },
  "Microsoft.OperationsManagement": { solutions: "log_analytics_solution" },
  "Microsoft.Search": { searchServices: "search_service" },
  "Microsoft.ServiceBus": { namespaces: "servicebus_namespace" },
  "Microsoft.Sql": {
    servers: "mssql_server",
    "servers/databases": "mssql_database",
    "servers/elasticPools": "mssql_elasticpool",
  },
  "Microsoft.Storage": { storageAccounts: "storage_account" },
  "Microsoft.Web": {
    serverFarms: "service_plan",
    sites: "linux_web_app windows_web_app linux_function_app windows_function_app",
    staticSites: "static_web_app",
  },
};

type Kind = Readonly<{ namespace: string; path: readonly string[]; types: readonly string[] }>;

const ALL_KINDS: readonly Kind[] = Object.entries(KINDS).flatMap(([namespace, kinds]) =>
  Object.entries(kinds).map(([path, types]) => ({
    namespace,
    path: path.split("/"),
    types: types.split(" ").map((type) => `azurerm_${type}`),
  })),
);

const GROUP = "azurerm_resource_group";
const ID = /^\/subscriptions\/([^/]+)\/resourceGroups\/([^/]+)(?:\/providers\/([^/]+)\/(.+))?$/i;

const groupId = (subscription: string, group: string): string =>
  `/subscriptions/${subscription}/resourceGroups/${group}`;

/** Azure lists ids in any case, and the provider imports them in only one. */
function sightId(id: string): Sighting {
  const [, subscription = "", group = "", namespace = "", rest] = ID.exec(id) ?? [];
  if (group !== "" && rest === undefined) return { types: [GROUP], id: groupId(subscription, group) };
  const segments = rest?.split("/") ?? [];
  const given = [namespace, ...segments.filter((_, at) => at % 2 === 0)].join("/");
  const kind = ALL_KINDS.find((each) => [each.namespace, ...each.path].join("/").toLowerCase() === given.toLowerCase());
  if (!kind) return { types: [], kind: given || "object", id };
  const path = segments.map((segment, at) => (at % 2 === 0 ? kind.path[at / 2] : segment)).join("/");
  return { types: kind.types, id: `${groupId(subscription, group)}/providers/${kind.namespace}/${path}` };
}

function locate(type: string, value: Value): Sighting | undefined {
  const object = sightId(textAt(value, "id") ?? "");
  return object.types.includes(type) ? { ...object, types: [type] } : undefined;
}

function madeBy(type: string, planned: Value, { subscription }: Tags): Sighting | undefined {
  const [name, group] = [textAt(planned, "name"), textAt(planned, "resource_group_name")];
  if (subscription === undefined || name === undefined) return undefined;
  if (type === GROUP) return sightId(groupId(subscription, name));
  const kind = ALL_KINDS.find(({ types, path }) => path.length === 1 && types.includes(type));
  if (!kind || group === undefined) return undefined;
  return {
    types: [type],
    id: `${groupId(subscription, group)}/providers/${kind.namespace}/${kind.path.join()}/${name}`,
  };
}

const GROUPS: Query = { kind: "list", finds: GROUP, arguments: {} };

/** The data source lists one group at a time. */
const resources = (given: Readonly<{ resource_group_name: string } | { required_tags: Tags }>): Query => ({
  kind: "data",
  finds: "every type that Resource Manager lists",
  dataSource: "azurerm_resources",
  arguments: given,
  forEach: "required_tags" in given ? { argument: "resource_group_name", of: GROUPS } : undefined,
  results: "resources",
  sight(item) {
    const id = textAt(item, "id") ?? "";
    return id.endsWith("/databases/master") ? undefined : { ...sightId(id), tags: textMapAt(item, "tags") };
  },
});

const byId = (id: string): Query => ({ kind: "import", finds: sightId(id).types.join(), object: sightId(id) });

const TRAILS: readonly Trail[] = [
  {
    from: [GROUP],
    evidence: "inside",
    takesAlong: true,
    reads: ["name"],
    queries: (group) => textsAt(group, "name").map((name) => resources({ resource_group_name: name })),
  },
  {
    from: ["azurerm_virtual_network"],
    evidence: "inside",
    takesAlong: true,
    reads: ["id"],
    queries: (network) =>
      textsAt(network, "id").map((id) => ({
        kind: "list",
        finds: "azurerm_subnet",
        arguments: { virtual_network_id: id },
      })),
  },
  {
    from: ["azurerm_virtual_machine"],
    evidence: "made",
    reads: ["storage_os_disk.managed_disk_id", "storage_data_disk.managed_disk_id"],
    queries: (machine) =>
      ["storage_os_disk", "storage_data_disk"].flatMap((disk) => textsAt(machine, `${disk}.managed_disk_id`).map(byId)),
  },
  {
    from: ["azurerm_linux_virtual_machine", "azurerm_windows_virtual_machine"],
    evidence: "made",
    reads: ["os_disk.id"],
    queries: (machine) => textsAt(machine, "os_disk.id").map(byId),
  },
  {
    from: ["azurerm_application_insights"],
    evidence: "derived",
    reads: ["id"],
    queries: (insights) =>
      textsAt(insights, "id").map((id) =>
        byId(
          id.replace(/[^/]+\/components\//i, "Microsoft.AlertsManagement/smartDetectorAlertRules/Failure Anomalies - "),
        ),
      ),
  },
];

const always = (): boolean => true;

export const AZURE_LEFTOVERS: Leftovers = {
  types: [GROUP, ...ALL_KINDS.flatMap(({ types }) => types)],
  tagsOf: (value) => textMapAt(value, "tags"),
  byTags: (tags) => [resources({ required_tags: tags }), GROUPS],
  trails: TRAILS,
  again: { reads: ["id"], locate },
  madeBy,
  gone: /NotFound|was not found|StatusCode=404|status 404/,
  parts: { "azurerm_*_virtual_machine": ["os_disk.id"], azurerm_private_endpoint: ["network_interface.id"] },
  // Azure refuses to delete a network object while another uses it.
  isIdle: {
    azurerm_application_security_group: always,
    azurerm_monitor_smart_detector_alert_rule: always,
    azurerm_network_interface: (item) => textAt(item, "virtual_machine_id") === undefined,
    azurerm_network_security_group: always,
    azurerm_public_ip: always,
    azurerm_route_table: always,
    azurerm_subnet: always,
  },
  shared: ["azurerm_monitor_smart_detector_alert_rule"],
  running: [
    "azurerm_*_app",
    "azurerm_*_virtual_machine*",
    "azurerm_api_management",
    "azurerm_container_group",
    "azurerm_kubernetes_cluster",
  ],
  holdingData: [
    "azurerm_*_flexible_server",
    "azurerm_*_namespace",
    "azurerm_*dns_zone",
    "azurerm_app_configuration",
    "azurerm_container_registry",
    "azurerm_cosmosdb_account",
    "azurerm_image",
    "azurerm_key_vault",
    "azurerm_log_analytics_workspace",
    "azurerm_managed_disk",
    "azurerm_mssql_*",
    "azurerm_redis_cache",
    "azurerm_search_service",
    "azurerm_snapshot",
    "azurerm_storage_account",
  ],
  claims: /^(?:k8s-azure-.*|aks-managed-.*|kubernetes\.io-created-for-.*|managed[-_ ]?by|owner|stack|terraform)$/i,
  caller: { dataSource: "azurerm_client_config", arguments: {}, results: "object_id" },
};
