resource "aws_ssm_parameter" "flag" {
  count = 80
  name  = "/flags/${count.index}"
  type  = "String"
  value = "on"
}
