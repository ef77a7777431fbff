// The real Terragrunt, with rewild as its engine.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";
import { engineEnv, rewild, tool } from "../support/tools.js";

const root = mkdtempSync(join(tmpdir(), "terragrunt-"));
afterAll(() => rmSync(root, { recursive: true, force: true }));

function unit(name, settings, config) {
  mkdirSync(join(root, name));
  const backend = `remote_state {
    backend  = "local"
    generate = { path = "backend.tf", if_exists = "overwrite" }
    config   = { path = "${root}/${name}.tfstate" }
  }`;
  writeFileSync(join(root, name, "terragrunt.hcl"), `${backend}\n${settings}\n`);
  writeFileSync(join(root, name, "main.tf"), config);
}

async function terragrunt(dir, ...args) {
  const env = { ...engineEnv(root), TG_TF_PATH: rewild, TG_NON_INTERACTIVE: "true", TG_NO_COLOR: "true" };
  const { stdout } = await promisify(execFile)(tool("terragrunt", "workflow"), args, { cwd: join(root, dir), env });
  return stdout;
}

test("two units are planned, built through a dependency block, and destroyed", async () => {
  unit(
    "network",
    'inputs = { names = ["a", "b"] }',
    `variable "names" { type = list(string) }
     resource "terraform_data" "network" { input = join("-", var.names) }
     output "name" { value = terraform_data.network.output }`,
  );
  unit(
    "app",
    'dependency "network" { config_path = "../network" }\ninputs = { network = dependency.network.outputs.name }',
    `variable "network" { type = string }
     resource "local_file" "app" {
       filename = "${root}/app.txt"
       content  = "in \${var.network}"
     }`,
  );

  await terragrunt("network", "init");
  await expect(terragrunt("network", "plan", "-detailed-exitcode")).rejects.toMatchObject({ code: 2 });
  await terragrunt(".", "run", "--all", "apply");
  expect(readFileSync(join(root, "app.txt"), "utf8")).toBe("in a-b");
  expect(await terragrunt("network", "output", "-raw", "name")).toBe("a-b");

  await terragrunt(".", "run", "--all", "destroy");
  expect(existsSync(join(root, "app.txt"))).toBe(false);
  expect(JSON.parse(readFileSync(join(root, "network.tfstate"), "utf8")).resources).toEqual([]);
});
