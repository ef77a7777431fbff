terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
  provider_meta "aws" {
    user_agent = ["shop/1.0"]
  }
}

variable "round" {
  type    = number
  default = 1
}

provider "aws" {
  default_tags {
    tags = { Round = var.round }
  }
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { Name = "main", Owner = "team-${var.round}" }
  lifecycle {
    ignore_changes = [tags["Owner"]]
  }
}

resource "aws_security_group" "web" {
  name_prefix = "web-"
  description = "Round ${var.round}"
  vpc_id      = aws_vpc.main.id
  dynamic "ingress" {
    for_each = range(var.round)
    content {
      from_port   = 80 + ingress.value
      to_port     = 80 + ingress.value
      protocol    = "tcp"
      cidr_blocks = [aws_vpc.main.cidr_block]
    }
  }
  egress = []
  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_sns_topic" "jobs" {
  name         = "jobs"
  display_name = "round-${var.round}"
  lifecycle {
    ignore_changes = all
  }
}

ephemeral "random_password" "database" {
  length = 20
}

resource "aws_ssm_parameter" "password" {
  name             = "password"
  type             = "SecureString"
  value_wo         = "never-in-state-${ephemeral.random_password.database.result}"
  value_wo_version = var.round
  description      = aws_security_group.web.id
}

output "service" {
  value = provider::aws::arn_parse(aws_sns_topic.jobs.arn).service
}
