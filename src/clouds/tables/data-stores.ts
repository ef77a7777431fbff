// The types whose delete loses data that no configuration can make again. A destroy points them out before it asks.
import type { Types } from "../cloud.js";

const prefixed = (prefix: string, names: string): string[] => names.split(/\s+/).map((name) => `${prefix}_${name}`);

export const DATA_STORES: Types = [
  ...prefixed(
    "aws",
    `s3_bucket s3_directory_bucket s3tables_table s3vectors_vector_bucket glacier_vault lightsail_bucket
    db_instance db_snapshot db_cluster_snapshot rds_cluster docdb_cluster docdbelastic_cluster neptune_cluster
    redshift_cluster redshiftserverless_namespace lightsail_database dsql_cluster dynamodb_table keyspaces_table
    timestreamwrite_table elasticache_cluster elasticache_replication_group elasticache_serverless_cache
    memorydb_cluster opensearch_domain elasticsearch_domain opensearchserverless_collection
    ebs_volume ebs_snapshot efs_file_system fsx_*_file_system backup_vault ecr_repository ecrpublic_repository
    codecommit_repository codeartifact_repository kinesis_stream msk_cluster mq_broker sqs_queue
    cloudwatch_log_group cognito_user_pool kms_key secretsmanager_secret`,
  ),
  ...prefixed(
    "azurerm",
    `storage_account storage_container storage_share storage_table storage_queue storage_data_lake_gen2_filesystem
    managed_disk snapshot netapp_volume mssql_database mssql_managed_instance mssql_managed_database
    postgresql_server postgresql_database postgresql_flexible_server postgresql_flexible_server_database
    mysql_flexible_server mysql_flexible_database cosmosdb_account cosmosdb_*_database cosmosdb_sql_container
    redis_cache kusto_database synapse_sql_pool search_service container_registry key_vault key_vault_key
    recovery_services_vault data_protection_backup_vault log_analytics_workspace eventhub servicebus_queue`,
  ),
  ...prefixed(
    "google",
    `storage_bucket sql_database_instance sql_database alloydb_cluster spanner_database bigtable_instance
    bigtable_table bigquery_dataset bigquery_table firestore_database redis_instance redis_cluster
    filestore_instance compute_disk compute_region_disk compute_snapshot artifact_registry_repository
    pubsub_subscription logging_project_bucket_config kms_crypto_key secret_manager_secret`,
  ),
  ...prefixed(
    "oci",
    `objectstorage_bucket core_volume core_boot_volume core_volume_backup file_storage_file_system
    database_autonomous_database database_db_system mysql_mysql_db_system psql_db_system nosql_table
    streaming_stream artifacts_container_repository kms_key kms_vault vault_secret`,
  ),
  ...prefixed(
    "kubernetes",
    "persistent_volume persistent_volume_v1 persistent_volume_claim persistent_volume_claim_v1",
  ),
  ...prefixed("postgresql", "database schema"),
  "mysql_database",
];
