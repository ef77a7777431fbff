// What lies inside what in Azure, and how to list the containers whose delete takes their contents along.
import { formatNumber } from "../../../values/number.js";
import type { Value } from "../../../values/value.js";
import { isOneOf, textAt, textsAt, textsOf } from "../../attributes.js";
import type { Types } from "../../cloud.js";
import { allOf, ofTypes } from "../../keys.js";
import type { Containment, Inventory, Item, Keys, Query, Relations } from "../../relations.js";

/** An id that joins two others lies where the first does. An id that is a URL has its Resource Manager id beside it. */
function idsOf(value: Value): string[] {
  const id = [...textsAt(value, "resource_manager_id"), ...textsAt(value, "id")].find((text) => text.startsWith("/"));
  return id === undefined ? [] : [id];
}

/** Nearest first. */
function parentsOf(id: string): string[] {
  const segments = id.toLowerCase().replace(/\|.*/, "").split("/");
  const parents: string[] = [];
  for (let length = segments.length - 2; length >= 5; length -= 2) parents.push(segments.slice(0, length).join("/"));
  return parents;
}

const parents: Keys = (_, value) => idsOf(value).flatMap(parentsOf);

/** Types are listed, since many a resource has the id of the object that it only sets something on. */
const contains = (noun: string, types: Types, more: Partial<Containment> = {}): Containment => ({
  noun,
  containers: ofTypes(types, (_, value) => idsOf(value).map((id) => id.toLowerCase())),
  contents: parents,
  ...more,
});

/** These declare the same contents inline too, and their update sends that list. */
const rewritten = (...unlessShrinks: readonly string[]): Partial<Containment> => ({ rewritten: { unlessShrinks } });

const CONTAINS: readonly Containment[] = [
  contains("resource group", ["azurerm_resource_group"]),
  contains("network", ["azurerm_virtual_network"], rewritten("address_space")),
  contains("security group", ["azurerm_network_security_group"], rewritten()),
  contains("route table", ["azurerm_route_table"], rewritten()),
  contains("vault", ["azurerm_key_vault"], rewritten()),
  contains("zone", ["azurerm_dns_zone", "azurerm_private_dns_zone"]),
  contains("load balancer", ["azurerm_lb"]),
  contains("firewall policy", ["azurerm_firewall_policy"]),
  contains("cluster", ["azurerm_kubernetes_cluster"]),
  contains("account", ["azurerm_storage_account", "azurerm_cosmosdb_account", "azurerm_automation_account"]),
  contains("server", ["azurerm_mssql_server", "azurerm_mysql_flexible_server", "azurerm_postgresql_flexible_server"]),
  contains("database", ["azurerm_mssql_database", "azurerm_cosmosdb_sql_database", "azurerm_cosmosdb_mongo_database"]),
  contains("namespace", ["azurerm_servicebus_namespace", "azurerm_eventhub_namespace"]),
  contains("topic", ["azurerm_servicebus_topic", "azurerm_eventhub"]),
  contains("service", ["azurerm_api_management"]),
];

const GROUP_IS_GONE = /ResourceGroupNotFound/;
const IS_GONE = /was not found|ResourceNotFound|ResourceGroupNotFound/;

const applies =
  (...types: Types): Inventory["applies"] =>
  (type) =>
    isOneOf(types, type);

const byName = (container: Value): Query["arguments"] => ({
  name: textAt(container, "name"),
  resource_group_name: textAt(container, "resource_group_name"),
});

/** A listing by group name can hold more than the container's own. */
function resources(container: Value, given: Query["arguments"], itemOf: (id: string) => Item): Query[] {
  const prefix = `${textAt(container, "id")}/`.toLowerCase();
  const read = (id: Value): Item[] =>
    textsOf([id])
      .filter((text) => text.toLowerCase().startsWith(prefix))
      .map(itemOf);
  return [{ dataSource: "azurerm_resources", arguments: given, results: "resources.id", read, none: GROUP_IS_GONE }];
}

/** No data source lists a zone's records. `builtIn` counts those that every zone has. */
function recordSets(dataSource: string, builtIn: number): Inventory {
  const read = (count: Value): Item[] => {
    const length = count.kind === "number" ? Number(formatNumber(count.value)) - builtIn : 0;
    return Array.from({ length }, () => ({ name: "record set" }));
  };
  return {
    applies: applies(dataSource),
    queries: (zone) => [{ dataSource, arguments: byName(zone), results: "number_of_record_sets", read, none: IS_GONE }],
    counted: { types: ["azurerm_dns_*_record", "azurerm_private_dns_*_record"], what: "record set" },
  };
}

/** What Azure's own services keep in an account. */
const SERVICE_CONTAINERS = /^(?:\$\w+|azure-webjobs-.*|bootdiagnostics-.*|insights-(?:logs|metrics)-.*|scm-releases)$/;

/** What Application Insights adds to its group. */
const MADE_BY_INSIGHTS =
  /\/(?:actionGroups\/Application Insights Smart Detection|smartDetectorAlertRules\/Failure Anomalies - [^/]+)$/i;

const INVENTORIES: readonly Inventory[] = [
  {
    applies: applies("azurerm_resource_group"),
    queries: (group) =>
      resources(group, { resource_group_name: textAt(group, "name") }, (id) => ({
        name: id,
        belongsTo: parentsOf(id),
        isExempt: MADE_BY_INSIGHTS.test(id),
      })),
    // Services add objects that are listed like any other, and take them away again when they go.
    judgedLast: true,
  },
  {
    applies: applies("azurerm_mssql_server"),
    queries: (server) =>
      resources(
        server,
        { resource_group_name: textAt(server, "resource_group_name"), type: "Microsoft.Sql/servers/databases" },
        (id) => ({ name: id, isExempt: id.endsWith("/databases/master") }),
      ),
  },
  {
    applies: applies("azurerm_virtual_network"),
    queries: (network) => [
      {
        dataSource: "azurerm_virtual_network",
        arguments: byName(network),
        results: "subnets",
        read: (subnet) => textsOf([subnet]).map((name) => ({ name: `${textAt(network, "id")}/subnets/${name}` })),
        none: IS_GONE,
      },
    ],
    inline: { argument: "subnet", names: "subnet.id" },
  },
  recordSets("azurerm_dns_zone", 2),
  // Machines and private endpoints register records of their own, which go with them.
  { ...recordSets("azurerm_private_dns_zone", 1), judgedLast: true },
  {
    applies: (type, value) => type === "azurerm_storage_account" && textAt(value, "account_kind") !== "FileStorage",
    queries: (account) => [
      {
        dataSource: "azurerm_storage_containers",
        arguments: { storage_account_id: textAt(account, "id") },
        results: "containers.name",
        read: (container) =>
          textsOf([container]).map((name) => ({
            name: `${textAt(account, "id")}/blobServices/default/containers/${name}`,
            isExempt: SERVICE_CONTAINERS.test(name),
          })),
        none: IS_GONE,
      },
    ],
  },
];

/** An association has the id of the subnet that it is made on. */
const isBorrowed = (type: string): boolean => type.endsWith("_association") || type.startsWith("azapi_update");

export const AZURE_RELATIONS: Relations = {
  names: (type, value) => (isBorrowed(type) ? [] : idsOf(value)),
  aliases: allOf(
    ofTypes(["azurerm_*_virtual_machine"], (_, value) => textsAt(value, "os_disk.id")),
    ofTypes(["azurerm_private_endpoint"], (_, value) => textsAt(value, "network_interface.id")),
  ),
  namedWithin: [
    "resource_group_name",
    "virtual_network_name",
    "network_security_group_name",
    "route_table_name",
    "zone_name",
    "storage_account_id",
    "storage_account_name",
    "server_id",
    "key_vault_id",
    "loadbalancer_id",
    "kubernetes_cluster_id",
    "namespace_id",
    "parent_id",
  ],
  normalize: (name) => name.toLowerCase(),
  contains: CONTAINS,
  inventories: INVENTORIES,
};
