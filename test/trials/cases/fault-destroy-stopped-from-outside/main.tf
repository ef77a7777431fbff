terraform {
  backend "http" {}
}

resource "local_file" "base" {
  filename = "world/base"
  content  = "base"
}

# Its delete lasts until the file "go" appears.
resource "local_file" "middle" {
  filename = "world/middle"
  content  = local_file.base.id

  provisioner "local-exec" {
    when    = destroy
    command = "touch waiting; until [ -e go ]; do sleep 0.05; done"
  }
}

resource "local_file" "top" {
  filename = "world/top"
  content  = local_file.middle.id
}
