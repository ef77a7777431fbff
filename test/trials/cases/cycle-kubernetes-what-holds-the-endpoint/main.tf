# The file stands for a managed cluster, so it can be deleted by hand. Its endpoint follows from its id.
variable "generation" {
  default = "first"
}

resource "local_file" "cluster" {
  filename = "world/cluster-${var.generation}"
  content  = var.generation
}

resource "terraform_data" "credential" {
  input = "token-${var.generation}"
}

locals {
  endpoint = "https://127.0.0.1:${20000 + parseint(substr(local_file.cluster.id, 0, 4), 16) % 10000}"
}

provider "kubernetes" {
  host                   = local.host
  token                  = terraform_data.credential.output
  cluster_ca_certificate = file(local_file.cluster.id == "" ? "" : "cluster/ca.pem")
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name = "settings"
  }
}
