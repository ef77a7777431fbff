// Google Cloud.
import type { Value } from "../../values/value.js";
import { textAt } from "../attributes.js";
import {
  INDEPENDENT,
  type Cloud,
  type Guard,
  type Placement,
  type RecordedObject,
  type SupportRule,
} from "../cloud.js";
import { GOOGLE_RELATIONS } from "./google-containers.js";

/** The provider looks for an object in the project that state holds, so none is lost by a wrong sign-in. */
function placeInProject(object: RecordedObject): Placement {
  const project = object.text("project");
  // Some services answer with the project's number, which cannot be compared with its id.
  if (project === undefined || /^\d+$/.test(project) || object.isGiven("project") !== false) return INDEPENDENT;
  const isOwn = ["id", "self_link"].some((name) => object.text(name)?.includes(`projects/${project}/`));
  const hasParent = Object.keys(object.attributes).some(
    (name) => name !== "id" && object.text(name)?.includes(`projects/${project}/`) && object.isGiven(name),
  );
  return isOwn && !hasParent ? { kind: "inherited", scope: project } : INDEPENDENT;
}

const SELF_LINK = /^(?:https:)?\/\/[\w.-]+\.googleapis\.com\/(?:[\w-]+\/){0,2}?(?=projects\/)/;

/** Their id is that of their parent, which can have several. */
const NAMED_AFTER_PARENT = [
  "google_bigquery_dataset_access",
  "google_compute_backend_*_signed_url_key",
  "google_compute_*per_instance_config",
];

const INSTANCES = ["google_compute_instance", "google_compute_instance_from_template"];
const ENFORCED_BY_CLOUD = [
  ...INSTANCES,
  "google_bigtable_logical_view",
  "google_bigtable_materialized_view",
  "google_dataproc_metastore_service",
];

const recordName = (record: Value): string => `${textAt(record, "name")} ${textAt(record, "type")}`.toLowerCase();

const GUARDS: readonly Guard[] = [
  { kind: "switch", types: ["google_*"], attribute: "deletion_policy", on: "PREVENT", off: "DELETE", inCloud: false },
  { kind: "switch", types: ENFORCED_BY_CLOUD, attribute: "deletion_protection", on: true, off: false, inCloud: true },
  {
    kind: "switch",
    types: [
      "google_active_directory_domain",
      "google_alloydb_cluster",
      "google_bigquery_table",
      "google_bigtable_instance",
      "google_cloud_run_v2_*",
      "google_compute_storage_pool",
      "google_container_cluster",
      "google_dataproc_metastore_federation",
      "google_folder",
      "google_memcache_instance",
      "google_oracle_database_*",
      "google_privateca_certificate_authority",
      "google_redis_instance",
      "google_secret_manager_*secret",
      "google_spanner_database",
      "google_sql_database_instance",
      "google_workflows_workflow",
    ],
    attribute: "deletion_protection",
    on: true,
    off: false,
    inCloud: false,
  },
  {
    kind: "switch",
    types: ["google_bigtable_table", "google_bigtable_authorized_view"],
    attribute: "deletion_protection",
    on: "PROTECTED",
    off: "UNPROTECTED",
    inCloud: true,
  },
  {
    kind: "switch",
    types: ["google_filestore_instance", "google_memorystore_instance", "google_redis_cluster"],
    attribute: "deletion_protection_enabled",
    on: true,
    off: false,
    inCloud: true,
  },
  {
    kind: "switch",
    types: ["google_sql_database_instance"],
    attribute: "settings.deletion_protection_enabled",
    on: true,
    off: false,
    inCloud: true,
  },
  {
    kind: "switch",
    types: ["google_spanner_database"],
    attribute: "enable_drop_protection",
    on: true,
    off: false,
    inCloud: true,
  },
  {
    kind: "switch",
    types: ["google_storage_batch_operations_job"],
    attribute: "delete_protection",
    on: true,
    off: false,
    inCloud: false,
  },
  {
    kind: "switch",
    types: ["google_firestore_database"],
    attribute: "delete_protection_state",
    on: "DELETE_PROTECTION_ENABLED",
    off: "DELETE_PROTECTION_DISABLED",
    inCloud: true,
  },
  {
    kind: "not-empty",
    types: ["google_storage_bucket"],
    attribute: "force_destroy",
    holds: "objects",
    revealedBy: {
      dataSource: "google_storage_bucket_objects",
      arguments: { bucket: "{name}" },
      results: "bucket_objects.name",
      members: {
        types: ["google_storage_bucket_object"],
        container: "bucket",
        of: "name",
        keyOf: (member) => textAt(member, "name"),
      },
    },
  },
  {
    kind: "not-empty",
    types: ["google_bigquery_dataset"],
    attribute: "delete_contents_on_destroy",
    holds: "tables",
    revealedBy: {
      dataSource: "google_bigquery_tables",
      arguments: { dataset_id: "{dataset_id}" },
      results: "tables.table_id",
      members: {
        types: ["google_bigquery_table"],
        container: "dataset_id",
        of: "dataset_id",
        keyOf: (member) => textAt(member, "table_id"),
      },
    },
  },
  { kind: "not-empty", types: ["google_storage_folder"], attribute: "force_destroy", holds: "objects" },
  {
    kind: "not-empty",
    types: ["google_dns_managed_zone"],
    attribute: "force_destroy",
    holds: "records",
    revealedBy: {
      dataSource: "google_dns_record_sets",
      arguments: { managed_zone: "{name}" },
      results: "rrsets",
      // Every zone has these two at its top.
      keyOf: (record, zone) =>
        textAt(record, "name") === textAt(zone, "dns_name") && ["NS", "SOA"].includes(textAt(record, "type") ?? "")
          ? undefined
          : recordName(record),
      members: { types: ["google_dns_record_set"], container: "managed_zone", of: "name", keyOf: recordName },
    },
  },
  {
    kind: "not-empty",
    types: ["google_bigtable_instance", "google_spanner_instance"],
    attribute: "force_destroy",
    holds: "backups",
  },
];

const SUPPORTS: readonly SupportRule[] = [
  {
    how: "a cluster's nodes outlast what runs on them",
    supporters: { google_container_node_pool: ["cluster"] },
    hosts: { google_container_cluster: ["name"] },
  },
  {
    how: "a service account's roles outlast what runs as it",
    supporters: { "google_*_iam_member": ["member"], "google_*_iam_binding": ["members"] },
    users: {
      google_compute_instance: ["service_account.email"],
      google_container_cluster: ["node_config.service_account"],
      google_container_node_pool: ["node_config.service_account"],
      google_cloud_run_v2_service: ["template.service_account"],
      google_cloudfunctions2_function: ["service_config.service_account_email"],
      google_composer_environment: ["config.node_config.service_account"],
    },
  },
  {
    how: "a network's route out outlasts what runs in it",
    supporters: { google_compute_router_nat: ["router"], google_compute_route: ["network"] },
    links: [{ type: "google_compute_router", from: "name", to: "network" }],
    users: { google_compute_instance: ["network_interface.network"], google_container_cluster: ["network"] },
  },
  {
    how: "a private service connection outlasts the services behind it",
    supporters: { google_service_networking_connection: ["network"] },
    users: {
      google_sql_database_instance: ["settings.ip_configuration.private_network"],
      google_redis_instance: ["authorized_network"],
    },
  },
  {
    how: "an API stays enabled until the project's objects are gone",
    supporters: { google_project_service: ["project"] },
    users: {
      "google_compute_*": ["project"],
      "google_container_*": ["project"],
      "google_sql_*": ["project"],
      "google_cloud_run_*": ["project"],
    },
  },
];

export const google: Cloud = {
  providers: ["google", "google-beta"],
  remote: true,
  inputs: {
    environment: /^(?:GOOGLE|GCLOUD|CLOUDSDK_CORE|CLOUDSDK_COMPUTE)_(?!GHA_)/,
    files: ["~/.config/gcloud/application_default_credentials.json"],
  },
  servers: ["google_alloydb_cluster", "google_container_cluster", "google_sql_database_instance"],
  dimensions: [
    {
      name: "project",
      place: placeInProject,
      signedIn: { dataSource: "google_client_config", attributes: ["project"] },
      settings: ["project"],
      environment: ["GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"],
      followedBy: "project",
    },
  ],
  errorCode: /googleapi: Error \d+: [^\n]*, ([a-z]\w+)$/m,
  errors: [
    { text: /googleapi: Error 401|invalid_grant|ACCESS_TOKEN_EXPIRED/, verdict: "expired" },
    { codes: ["rateLimitExceeded", "userRateLimitExceeded", "RATE_LIMIT_EXCEEDED"], verdict: "throttled" },
    { text: /Quota exceeded for quota metric .{0,200} per minute|exceeded rate limits/i, verdict: "throttled" },
    { codes: ["resourceInUseByAnotherResource", "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"], verdict: "blocked" },
    {
      text: /is already being used by|are still using this connection|is being accessed by other users|objects depend on it/,
      verdict: "blocked",
    },
    {
      text: /deletion_protection|deletion_policy|protected against deletion|without `?force_destroy/,
      verdict: "final",
      hint: "Lift the protection with -unprotect, or in the configuration.",
    },
    { codes: ["resourceNotReady", "operationInProgress", "backendError", "internalError"], verdict: "transient" },
    {
      text: /incompatible operation|concurrent policy changes|operation (?:is already )?in progress/i,
      verdict: "transient",
    },
    {
      text: /deactivation is in progress|locked by another operation|not in ready state|unable to queue the operation/i,
      verdict: "transient",
    },
    { text: /googleapi: Error 400/, codes: ["invalid", "badRequest", "required"], verdict: "final" },
  ],
  blockersNamed: { after: /being used by/, id: /projects\/[\w./:-]*\w/g },
  ids: {
    shape: /(?:^|\/)projects\/[^/]+\/./,
    attributes: ["id", "self_link"],
    borrowed: [...NAMED_AFTER_PARENT, "google_*_iam_policy", "google_*_iam_binding", "google_*_iam_member"],
    backReferences: {
      google_compute_address: ["users"],
      google_compute_disk: ["users"],
      google_compute_region_disk: ["users"],
    },
    normalize: (text) => (SELF_LINK.test(text) ? text.replace(SELF_LINK, "") : undefined),
    unique: (_, value) => /^projects\/[^/]+\/.+/.exec(textAt(value, "id") ?? "")?.[0],
    repeated: NAMED_AFTER_PARENT,
  },
  naming: [
    {
      types: [
        "google_compute_instance_template",
        "google_compute_region_instance_template",
        "google_compute_ssl_certificate",
      ],
      by: ["name"],
      generatedBy: "name_prefix",
    },
    {
      types: [
        "google_compute_health_check",
        "google_compute_backend_service",
        "google_compute_url_map",
        "google_compute_security_policy",
        "google_compute_managed_ssl_certificate",
      ],
      by: ["name"],
    },
    {
      types: ["google_compute_subnetwork"],
      by: ["name"],
      ranges: ["ip_cidr_range", "secondary_ip_range.ip_cidr_range"],
    },
    { types: ["google_compute_address", "google_compute_global_address"], by: ["name"], exclusive: ["address"] },
  ],
  fingerprints: [
    { types: INSTANCES, path: "instance_id" },
    { types: ["google_service_account"], path: "unique_id" },
  ],
  guards: GUARDS,
  lookupsInherit: ["project"],
  relations: GOOGLE_RELATIONS,
  supports: SUPPORTS,
  supportKey: (text) => text.slice(Math.max(text.lastIndexOf("/"), text.lastIndexOf(":")) + 1),
  seconds: {
    google_composer_environment: [1500, 600],
    google_compute_instance: [20, 60],
    google_compute_network: [25, 30],
    google_compute_subnetwork: [20, 20],
    google_container_cluster: [480, 300],
    google_container_node_pool: [120, 240],
    google_redis_instance: [300, 180],
    google_sql_database_instance: [600, 120],
  },
};
