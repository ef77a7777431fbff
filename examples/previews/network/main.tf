resource "terraform_data" "network" {
  input = "network-${terraform.workspace}"
}

resource "terraform_data" "subnet" {
  for_each = toset(["private", "public"])
  input    = "${terraform_data.network.output}-${each.key}"
}

output "subnet" {
  value = terraform_data.subnet["private"].output
}
