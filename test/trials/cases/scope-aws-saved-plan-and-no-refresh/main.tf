resource "aws_iam_user" "ci" {
  name = "ci"
}

resource "aws_cloudwatch_log_group" "app" {
  name = "app"
}
