locals {
  host = local.endpoint
}
