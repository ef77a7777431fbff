import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPLY, build, DESTROY, file, worlds } from "./support.js";

const world = worlds();

test("a destroy applies moved first, and forgets what a removed block keeps", () => {
  const stack = build(world({ "main.tf": file("old") + file("kept") + file("plain") }));
  const renamed = file("new", '"x"', "lifecycle { prevent_destroy = true }").replace("world/new", "world/old");
  const blocks =
    "moved {\n from = local_file.old\n to = local_file.new\n}\nremoved {\n from = local_file.kept\n lifecycle { destroy = false }\n}\n";
  stack.write("main.tf", renamed + blocks);

  expect(stack.expect(1, DESTROY).err).toContain("local_file.new");
  expect(stack.alive()).toEqual(["kept", "old", "plain"]);

  stack.expect(0, [...DESTROY, "-unprotect=local_file.new"]);
  expect([stack.alive(), stack.inState()]).toEqual([["kept"], []]);
});

test("a destroy goes past 0.11 syntax, a reference cycle and undeclared names, and keeps a protection among them", () => {
  const stack = build(world({ "main.tf": file("a") + file("b") }));
  const old = (protection: string) => `
    variable "zones" { type = "list" }
    locals { loop = "\${local.loop}" }
    ${file("a", '"${element(list(var.nothing), 0)}"', 'depends_on = ["local_file.b"]')}
    ${file("b", '"${local_file.a.id}"', `lifecycle { prevent_destroy = "${protection}" }`)}`;
  stack.write("main.tf", old("true"));
  stack.expect(1, DESTROY);
  expect(stack.alive()).toEqual(["a", "b"]);

  stack.write("main.tf", old("false"));
  stack.expect(0, DESTROY);
  expect([stack.alive(), stack.inState()]).toEqual([[], []]);
});

const PROXIED = `
  variable "proxy" {}
  variable "unused" {}
  module "site" {
    source = "./site"
    proxy  = var.proxy
    unused = var.unused
  }
  provider "tls" {
    proxy { url = module.site.proxy }
  }
  resource "tls_private_key" "key" { algorithm = "ED25519" }`;
const SITE =
  'variable "proxy" {}\nvariable "unused" {}\noutput "proxy" { value = var.proxy }\noutput "broken" { value = var.unused }\n';

test("a destroy asks only for the variable that a provider's setting needs", () => {
  const stack = build(
    world({ "main.tf": PROXIED, "site/main.tf": SITE }),
    "-var=proxy=http://127.0.0.1:1",
    "-var=unused=1",
  );

  expect(stack.expect(1, DESTROY).err).toMatch(/"proxy" has no default[^]*Provider settings are not known/);
  const { out } = stack.expect(0, DESTROY, { env: { TF_INPUT: "1" }, input: "http://127.0.0.1:1\n" });
  expect(out).toContain("var.proxy");
  expect(out).not.toContain("var.unused");
  expect(stack.inState()).toEqual([]);
});

test("an aliased provider that takes no scope serves after its block is gone", () => {
  const stack = build(
    world({ "main.tf": `provider "local" { alias = "other" }\n${file("a", '"x"', "provider = local.other")}` }),
  );
  rmSync(join(stack.dir, "main.tf"));
  expect(stack.expect(0, DESTROY).out).toMatch(/No configuration was found for 1 object.*\n +local_file\.a/);
  expect(stack.alive()).toEqual([]);
});

test("objects that all vanish are listed, counted and warned of, and dropping them needs approval", () => {
  const stack = build(world({ "main.tf": file("a") + file("b") }));
  rmSync(join(stack.dir, "world"), { recursive: true });

  const { out, err } = stack.expect(1, ["destroy"], { input: "no\n" });
  expect(out).toMatch(/Already gone.*\(2\):\n +local_file\.a\n +local_file\.b\n[^]*2 already gone/);
  expect(err).toContain("sign-in may be wrong");
  expect(stack.inState()).toEqual(["a", "b"]);
});

test("an output outlasts a destroy that fails while what it tells of is alive", () => {
  const stuck = file("stuck", '"x"', 'provisioner "local-exec" {\n when = destroy\n command = "false"\n}');
  const outputs = 'output "stuck" { value = local_file.stuck.id }\noutput "free" { value = local_file.free.id }\n';
  const stack = build(world({ "main.tf": stuck + file("free") + outputs }));
  stack.expect(1, DESTROY);
  expect(Object.keys(JSON.parse(stack.read("terraform.tfstate")).outputs)).toEqual(["stuck"]);
});

test("a block that a count of zero guards is checked for any value, not for the one given", () => {
  const guarded = (argument: string) => `variable "name" { default = null }
    resource "terraform_data" "this" {\n count = var.name == null ? 0 : 1\n ${argument} = lower(var.name)\n}`;
  const stack = world({ "main.tf": 'module "part" { source = "./part" }\n', "part/main.tf": guarded("input") });
  stack.expect(0, ["plan"]);
  stack.write("part/main.tf", guarded("inptu"));
  expect(stack.expect(1, ["plan"]).err).toContain("inptu");
});

test("a provider that is not installed is named, and nothing is written", () => {
  const stack = world({ "main.tf": file("a") });
  expect(stack.expect(1, APPLY).err).toMatch(/hashicorp\/local[^]*rewild init/);
  expect(stack.alive(".")).toEqual(["main.tf"]);
});
