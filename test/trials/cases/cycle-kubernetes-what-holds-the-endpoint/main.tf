variable "generation" {
  default = "first"
}

resource "terraform_data" "credential" {
  input = "token-${var.generation}"
}

locals {
  endpoint = "https://127.0.0.1:${20000 + parseint(substr(sha1(local.cluster.name), 0, 4), 16) % 10000}"
}

provider "kubernetes" {
  host                   = local.host
  token                  = terraform_data.credential.output
  cluster_ca_certificate = local.cluster.ca
}

resource "kubernetes_config_map_v1" "settings" {
  metadata {
    name = "settings"
  }
}
