import { expect, test } from "vitest";
import { APPLY, DESTROY, worlds } from "../engine/support.js";

const world = worlds();

/** Logs its create and delete in the top folder, and cannot be deleted while `stuck-NAME` is there. */
const logged = (name: string, input: string, more = "") => `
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

const reads = (name: string) => `
  data "terraform_remote_state" "${name}" {
    backend = "local"
    config  = { path = "../${name}/terraform.tfstate" }
  }`;

const ESTATE = {
  "network/main.tf": `module "tags" { source = "../parts/tags" }\n${logged("network", "module.tags.owner")}`,
  "app/main.tf": reads("network") + logged("app", "data.terraform_remote_state.network.outputs.id"),
  "docs/main.tf": `variable "peer" { default = "none" }\n${logged("docs", "var.peer")}`,
  "parts/tags/main.tf": 'output "owner" { value = "team" }\n',
  "modules/unused/main.tf": 'resource "terraform_data" "never" {}\n',
};

const waves = (estate: ReturnType<typeof world>) => JSON.parse(estate.expect(0, ["stacks", "-json"]).out).waves;
const log = (estate: ReturnType<typeof world>) => estate.read("log").trim().split("\n");

test("an estate is built from nothing with one question, and a failure holds back only what it needs", () => {
  const estate = world(ESTATE);
  expect(waves(estate)).toEqual([["app", "docs"], ["network"]]);
  expect(estate.expect(2, ["plan", "-all", "-detailed-exitcode"]).out).toMatch(/=== app ===[^]*known after apply/);

  const { out } = estate.expect(0, ["apply", "-all", "-var=peer=nobody"], { input: "yes\n" });
  expect(out.match(/Enter a value/g)).toHaveLength(1);
  expect(log(estate).filter((line) => line !== "+docs")).toEqual(["+network", "+app"]);
  expect(estate.read("app/terraform.tfstate")).toContain(
    JSON.parse(estate.read("network/terraform.tfstate")).outputs.id.value,
  );
  estate.expect(0, ["plan", "-all", "-detailed-exitcode", "-var=peer=nobody"]);

  estate.write("stuck-app", "");
  const failed = estate.expect(1, [...DESTROY, "-all"]);
  expect(failed.out).toMatch(/network +not touched, because app failed/);
  expect(failed.err).toMatch(/=== app ===[^]*terraform_data\.app/);
  expect(log(estate).slice(3)).toEqual(["-docs"]);

  estate.run("rm", ["stuck-app"]);
  estate.expect(0, [...DESTROY, "-all"]);
  expect(log(estate).slice(4)).toEqual(["-app", "-network"]);
});

test("an id pasted into another stack orders them, and a kept object keeps the stacks that it needs", () => {
  const estate = world({ "base/main.tf": logged("base", "1"), "user/main.tf": "" });
  estate.expect(0, ["-chdir=base", ...APPLY]);
  const id = estate.expect(0, ["-chdir=base", "output", "-raw", "id"]).out;
  estate.write("user/main.tf", logged("user", `"${id}"`, "lifecycle { prevent_destroy = true }"));
  estate.expect(0, ["-chdir=user", ...APPLY]);

  expect(estate.expect(0, ["stacks"]).out).toMatch(
    /user\n +needs base: terraform_data\.user holds the id of its terraform_data\.base/,
  );
  estate.expect(1, [...DESTROY, "-all"]);
  expect(estate.expect(0, [...DESTROY, "-all", "-keep-protected"]).out).toMatch(
    /base +kept, for the protected objects in user/,
  );
  expect(log(estate)).toEqual(["+base", "+user"]);
});

test.each([
  [
    { "a/main.tf": reads("b"), "b/main.tf": reads("a") },
    [],
    "a needs b: data.terraform_remote_state.b reads its state",
  ],
  [{ "a/main.tf": "" }, ["-target=terraform_data.x"], "-target is for one stack"],
  [{ "a/main.tf": "" }, ["-var=nobody=1"], 'declares a variable "nobody"'],
  [{ "notes.txt": "" }, [], "There is no root module"],
])("refusal %#", (files, flags, message) => {
  expect(world(files).expect(1, [...DESTROY, "-all", ...flags]).err).toContain(message);
});
