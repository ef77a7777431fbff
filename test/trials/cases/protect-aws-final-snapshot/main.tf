variable "snapshot" {
  type    = string
  default = null
}

resource "aws_rds_cluster" "main" {
  cluster_identifier        = "main"
  engine                    = "aurora-postgresql"
  deletion_protection       = true
  skip_final_snapshot       = false
  final_snapshot_identifier = var.snapshot
}
