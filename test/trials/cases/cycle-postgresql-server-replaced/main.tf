variable "generation" {
  default = "first"
}

variable "port" {}

# The file stands for a managed database server. Its address follows from its id.
resource "local_file" "server" {
  filename = "world/server-${var.generation}"
  content  = var.generation
}

provider "postgresql" {
  host            = "127.0.0.${1 + parseint(substr(local_file.server.id, 0, 1), 16)}"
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
