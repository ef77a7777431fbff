# A small shop. Every object is a terraform_data from the built-in provider, so it needs no account and no download.

variable "release" {
  description = "The release to run. An apply needs it; a teardown does not ask for it."
  type        = string
}

resource "terraform_data" "network" {
  input = "10.0.0.0/16"
}

resource "terraform_data" "subnet" {
  for_each = { public = 0, private = 1 }
  input    = cidrsubnet(terraform_data.network.output, 8, each.value)
}

resource "terraform_data" "database" {
  input = "postgres://${cidrhost(terraform_data.subnet["private"].output, 5)}/shop"

  provisioner "local-exec" {
    when    = destroy
    command = "echo Saving a last snapshot of ${self.output}"
  }
}

module "web" {
  source   = "./service"
  release  = var.release
  subnet   = terraform_data.subnet["public"].output
  database = terraform_data.database.output
}

output "url" {
  value = module.web.url
}
