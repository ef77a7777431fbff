variable "v" {
  type    = number
  default = 1
}
variable "secret" {
  default     = "hush"
  sensitive   = true
  description = "d"
}
variable "req" {
  type    = list(string)
  default = null
}
provider "null" { alias = "x" }
locals { one = var.v == 1 }
resource "terraform_data" "shapes" {
  input = [{
    same      = "x", gone = 1, id = "i", name = "n", tags = { a = "b" }
    list      = ["a", "b", "c", "d", "e", "f", "g"]
    tl        = tolist(["a", "b"])
    tl2       = tolist(["a", "b", "c", "d"])
    objs      = [{ a = 1, b = 2 }, { a = 2, b = 3 }]
    set       = toset(["a", "b", "c"])
    map       = tomap({ a = "1", b = "2", long = "3", "x y" = "4" })
    json      = jsonencode({ a = 1, b = [1, 2, 3], c = { d = "e" }, z = null })
    ws        = "{\"a\": 1}"
    text      = "one\ntwo\nthree\n"
    text2     = "one"
    type      = "1"
    sec       = var.secret
    sec2      = "plain"
    sec3      = "${var.secret}1"
    nul       = null
    tonull    = [1]
    empty     = ""
    unk       = { a = 1 }
    unks      = "s"
    j2        = jsonencode([1])
    "odd key" = 1
    }, {
    same      = "x", new = { a = [], b = {}, c = null }, id = "i", name = "n", tags = { a = "b" }
    list      = ["a", "b", "c", "X", "e", "f", "g", "h"]
    tl        = tolist(["a", "c"])
    tl2       = tolist(["a", "c", "d"])
    objs      = [{ a = 1, b = 5 }, { a = 2, b = 3 }, { a = 3, b = 3 }]
    set       = toset(["a", "b", "d"])
    map       = tomap({ a = "1", long = "4", n = "5", "x y" = "4" })
    json      = jsonencode({ a = 1, b = [1, 3], c = { d = "f" }, n = true })
    ws        = "{\"a\":1}"
    text      = "one\n2\nthree\n"
    text2     = "one\ntwo"
    type      = [1]
    sec       = var.secret
    sec2      = sensitive("plain")
    sec3      = "${var.secret}2"
    nul       = "x"
    tonull    = null
    empty     = null
    unk       = terraform_data.rep.output
    unks      = terraform_data.rep.id
    j2        = "plain"
    "odd key" = 2
  }][var.v - 1]
}
resource "terraform_data" "rep" {
  triggers_replace = var.v
  input            = "a"
  lifecycle {
    create_before_destroy = true
    precondition {
      condition     = var.v > 0
      error_message = "no"
    }
  }
  provisioner "local-exec" { command = "echo hi" }
}
resource "null_resource" "n" {
  count    = 3 - var.v
  provider = null.x
  triggers = { a = var.v, b = "x" }
}
resource "local_file" "f" {
  filename   = "f.txt"
  content    = jsonencode({ a = var.v })
  depends_on = [module.c]
}
data "local_file" "f" { filename = local_file.f.filename }
resource "tls_private_key" "k" { algorithm = "ED25519" }
resource "tls_cert_request" "c" {
  private_key_pem = tls_private_key.k.private_key_pem
  dns_names       = local.one ? ["a"] : ["a", "b"]
  subject {
    common_name = "c${var.v}"
    country     = "US"
  }
}
module "c" {
  source   = "./child"
  for_each = toset(local.one ? ["a", "b"] : ["a"])
  x        = each.key
}
output "o" { value = { a = var.v, b = [terraform_data.rep.id] } }
output "longer" { value = local.one ? "x" : null }
output "s" {
  value     = var.secret
  sensitive = true
}
output "t" { value = "a\nb${var.v}" }
terraform {
  required_providers {
    null = { source = "hashicorp/null", version = ">= 3, != 3.1" }
  }
}
resource "terraform_data" "fixed" { for_each = toset(["a"]) }
