resource "aws_dynamodb_table" "orders" {
  name                        = "orders"
  billing_mode                = "PAY_PER_REQUEST"
  hash_key                    = "id"
  deletion_protection_enabled = true

  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_ecr_repository" "images" {
  name = "images"
}

resource "aws_ecr_repository" "unused" {
  name = "unused"
}

resource "aws_ssm_parameter" "table" {
  name           = "/app/table"
  type           = "String"
  insecure_value = aws_dynamodb_table.orders.name
}
