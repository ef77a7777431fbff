/** Logs its create and delete in the top folder, and cannot be deleted while `stuck-NAME` is there. */
export const logged = (name: string, input: string, more = "") => `
  resource "terraform_data" "${name}" {
    input = ${input}
    provisioner "local-exec" { command = "echo +${name} >> ../log" }
    provisioner "local-exec" {
      when    = destroy
      command = "test ! -f ../stuck-${name} && echo -${name} >> ../log"
    }
    ${more}
  }
  output "id" { value = terraform_data.${name}.id }
`;

export const reads = (name: string) => `
  data "terraform_remote_state" "${name}" {
    backend = "local"
    config  = { path = "../${name}/terraform.tfstate" }
  }`;
