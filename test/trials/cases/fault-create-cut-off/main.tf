resource "local_file" "first" {
  filename = "world/first"
  content  = "first"
}

resource "local_file" "slow" {
  filename   = "world/slow"
  source     = "big.txt"
  depends_on = [local_file.first]
}
