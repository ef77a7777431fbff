resource "local_file" "index" {
  filename = "out/${terraform.workspace}/index.txt"
  content  = "preview ${terraform.workspace}"
}

resource "local_file" "page" {
  count    = 19
  filename = "out/${terraform.workspace}/${count.index}.txt"
  content  = "page ${count.index} of ${local_file.index.id}"
}
