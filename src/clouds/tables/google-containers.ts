// What lies inside what in Google Cloud.
import { textAt, textsAt, textsOf } from "../attributes.js";
import type { AttributePath, Types } from "../cloud.js";
import { joined, NO_KEYS, ofTypes } from "../keys.js";
import type { Containment, Keys, Relations } from "../relations.js";

/** A parent is given by its name or by its link, so a key has the last part of each attribute. */
const named = (types: Types, ...paths: readonly AttributePath[]): Keys =>
  ofTypes(types, (_, value) => {
    const names = paths.map((path) => textAt(value, path)?.split("/").at(-1));
    return names.includes(undefined) ? NO_KEYS : [names.join("/")];
  });

/** For a parent that may lie in another project. */
const linked = (types: Types, path: AttributePath): Keys =>
  ofTypes(types, (_, value) => textsAt(value, path).flatMap((link) => /projects\/.+/.exec(link) ?? []));

const contains = (noun: string, containers: Keys, contents: Keys): Containment => ({ noun, containers, contents });

const SQL_INSTANCE = ["google_sql_database_instance"];

const SYSTEM_DATABASES =
  /^(?:postgres|cloudsqladmin|template[01]|mysql|sys|information_schema|performance_schema|master|model|msdb|tempdb)$/;

export const GOOGLE_RELATIONS: Relations = {
  names: (type, value) =>
    joined(["google_sql_database"], "project", "instance", "name")(type, value).map((name) => `database ${name}`),
  namedWithin: ["bucket", "cluster", "instance", "managed_zone", "router", "type"],
  namedBy: { google_artifact_registry_repository: ["repository_id"], google_bigquery_dataset: ["dataset_id"] },
  contains: [
    contains(
      "bucket",
      named(["google_storage_bucket"], "name"),
      named(
        [
          "google_storage_bucket_*",
          "google_storage_folder",
          "google_storage_managed_folder",
          "google_storage_notification",
        ],
        "bucket",
      ),
    ),
    contains(
      "dataset",
      named(["google_bigquery_dataset"], "project", "dataset_id"),
      named(["google_bigquery_dataset_*", "google_bigquery_table", "google_bigquery_routine"], "project", "dataset_id"),
    ),
    contains(
      "instance",
      named(SQL_INSTANCE, "project", "name"),
      named(["google_sql_database", "google_sql_user", "google_sql_ssl_cert"], "project", "instance"),
    ),
    contains(
      "instance",
      named(["google_spanner_instance"], "project", "name"),
      named(["google_spanner_database", "google_spanner_instance_iam_*"], "project", "instance"),
    ),
    contains(
      "instance",
      named(["google_bigtable_instance"], "project", "name"),
      named(["google_bigtable_table"], "project", "instance_name"),
    ),
    contains(
      "zone",
      named(["google_dns_managed_zone"], "project", "name"),
      named(["google_dns_record_set", "google_dns_managed_zone_iam_*"], "project", "managed_zone"),
    ),
    contains(
      "cluster",
      named(["google_container_cluster"], "project", "location", "name"),
      named(["google_container_node_pool"], "project", "location", "cluster"),
    ),
    contains(
      "router",
      named(["google_compute_router"], "project", "region", "name"),
      named(
        ["google_compute_router_nat", "google_compute_router_peer", "google_compute_router_interface"],
        "project",
        "region",
        "router",
      ),
    ),
    contains(
      "network",
      linked(["google_compute_network"], "id"),
      linked(
        ["google_compute_subnetwork", "google_compute_firewall", "google_compute_route", "google_compute_router"],
        "network",
      ),
    ),
    contains(
      "topic",
      named(["google_pubsub_topic"], "project", "name"),
      named(["google_pubsub_topic_iam_*"], "project", "topic"),
    ),
    contains(
      "repository",
      named(["google_artifact_registry_repository"], "project", "location", "repository_id"),
      named(["google_artifact_registry_repository_iam_*"], "project", "location", "repository"),
    ),
  ],
  inventories: [
    {
      applies: (type, value) => SQL_INSTANCE.includes(type) && textAt(value, "master_instance_name") === undefined,
      queries(container) {
        const [project, instance] = [textAt(container, "project"), textAt(container, "name")];
        return [
          {
            dataSource: "google_sql_databases",
            arguments: { project, instance },
            results: "databases.name",
            read: (database) =>
              textsOf([database]).map((name) => ({
                name: `database ${project}/${instance}/${name}`,
                isExempt: SYSTEM_DATABASES.test(name),
              })),
            none: /Error 404|instanceDoesNotExist/,
          },
        ];
      },
      // The stack may manage its databases through the server's own provider.
      judgedLast: true,
    },
  ],
};
