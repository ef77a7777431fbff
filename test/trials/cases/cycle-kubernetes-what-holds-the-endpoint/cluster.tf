# A cluster that scripts make, known by its certificate. Its endpoint follows from its name.
resource "terraform_data" "cluster" {
  triggers_replace = var.generation
  input            = { name = var.generation, ca = file("cluster/ca.pem") }

  provisioner "local-exec" {
    command = "mkdir -p world && touch world/cluster-${self.input.name}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "rm world/cluster-${self.input.name}"
  }
}

locals {
  cluster = terraform_data.cluster.output
}
