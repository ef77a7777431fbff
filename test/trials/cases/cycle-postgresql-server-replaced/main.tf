variable "generation" {
  default = "first"
}

variable "port" {}

# A type that is known to be a server. The local AWS runs no database, so the address follows from its id.
resource "aws_redshift_cluster" "server" {
  cluster_identifier  = var.generation
  node_type           = "dc2.large"
  master_username     = "owner"
  master_password     = "Not-a-secret-1"
  skip_final_snapshot = true

  # The local AWS does not give every argument back.
  lifecycle {
    ignore_changes = [availability_zone_relocation_enabled, encrypted, enhanced_vpc_routing, maintenance_track_name, manual_snapshot_retention_period, multi_az, publicly_accessible]
  }
}

provider "postgresql" {
  host            = "127.0.0.${1 + parseint(substr(sha1(aws_redshift_cluster.server.id), 0, 1), 16)}"
  port            = var.port
  username        = "owner"
  sslmode         = "disable"
  connect_timeout = 5
}

resource "postgresql_role" "app" {
  name = "app"
}

resource "postgresql_database" "app" {
  name  = "app"
  owner = postgresql_role.app.name
}
