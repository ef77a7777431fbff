variable "host" {}

variable "colour" {
  default = "green"
}

data "local_sensitive_file" "token" {
  filename = "token"
}

provider "kubernetes" {
  host  = var.host
  token = data.local_sensitive_file.token.content

  cluster_ca_certificate = file("cluster/ca.pem")
}

resource "kubernetes_config_map_v1" "settings" {
  count = 3
  metadata {
    name = "settings-${count.index}"
  }
  data = { colour = var.colour }
}
