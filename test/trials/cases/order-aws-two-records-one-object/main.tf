variable "renamed" {
  default = false
}

resource "aws_sns_topic" "old" {
  count = var.renamed ? 0 : 1
  name  = "alerts"
}

resource "aws_sns_topic" "new" {
  count = var.renamed ? 1 : 0
  name  = "alerts"

  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_security_group" "web" {}

resource "aws_vpc_security_group_ingress_rule" "web" {
  security_group_id = aws_security_group.web.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
  description       = [sensitive("hunter2hunter2"), "plain"][var.renamed ? 1 : 0]
}
