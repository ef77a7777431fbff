variable "release" {
  type = string
}

variable "subnet" {
  type = string
}

variable "database" {
  type = string
}

resource "terraform_data" "server" {
  count            = 2
  input            = cidrhost(var.subnet, 10 + count.index)
  triggers_replace = "${var.release} on ${var.database}"
}

resource "terraform_data" "load_balancer" {
  input            = cidrhost(var.subnet, 4)
  triggers_replace = join(",", terraform_data.server[*].output)
}

output "url" {
  value = "https://${terraform_data.load_balancer.output}"
}
