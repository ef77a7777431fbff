// Servers, and writers of files, among the types of providers that have no table.
import type { Types } from "../cloud.js";

/** As `Cloud.servers`. */
export const SERVERS: Types = [
  "*_kubernetes_cluster",
  "digitalocean_database_cluster",
  "exoscale_sks_cluster",
  "hcp_consul_cluster",
  "hcp_vault_cluster",
  "ibm_container_vpc_cluster",
  "k3d_cluster",
  "kind_cluster",
  "linode_lke_cluster",
  "minikube_cluster",
  "ovh_cloud_project_kube",
  "scaleway_k8s_cluster",
  "scaleway_rdb_instance",
  "vultr_kubernetes",
];

/** The types that write a file on this machine, with the arguments that give its path and its text. */
export const FILE_WRITERS = {
  types: ["local_file", "local_sensitive_file"],
  path: "filename",
  content: "content",
} as const;
