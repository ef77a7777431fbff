# Each preview runs on the network of the same workspace, so its app must go first.
data "terraform_remote_state" "network" {
  backend   = "local"
  workspace = terraform.workspace
  config    = { workspace_dir = "../network/terraform.tfstate.d" }
}

resource "terraform_data" "server" {
  count = 2
  input = data.terraform_remote_state.network.outputs.subnet
}
