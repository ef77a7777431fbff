import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPLY, build, DESTROY, file, worlds } from "./support.js";

const world = worlds();
const PLAN = ["plan", "-destroy", "-out=saved"];
const PROTECTED = "lifecycle { prevent_destroy = true }";

const NOWHERE = '"git::file:///nowhere/module.git"';
const KEY = 'resource "tls_private_key" "key" { algorithm = "ED25519" }\n';
const proxied = (url: string) => `provider "tls" {\n proxy { url = ${url} }\n}\n${KEY}`;
const SOUND = {
  "main.tf": `variable "proxy" {}\nmodule "part" { source = "./part" }\n${file("a")}${proxied("var.proxy")}`,
  "part/main.tf": `provider "local" {}\n${file("b")}`,
  "terraform.tfvars": 'proxy = "http://127.0.0.1:1"\n',
};

/** Building is the slow part, so one stack is built, and put back before each case. */
let built: ReturnType<typeof world> | undefined;
let state: string;
let damaged: string[] = [];
function damage(files: Record<string, string | undefined>) {
  if (!built) state = (built = build(world(SOUND))).read("terraform.tfstate");
  const stack = built;
  const remove = (name: string) => rmSync(join(stack.dir, name), { recursive: true, force: true });
  damaged.forEach(remove);
  const sound = { ...SOUND, "terraform.tfstate": state, "world/a": "x", "world/b": "x" };
  for (const [name, text] of Object.entries(sound)) stack.write(name, text);
  for (const [name, text] of Object.entries(files)) {
    if (text === undefined) remove(name);
    else stack.write(name, text);
  }
  damaged = Object.keys(files);
  return stack;
}

test.each<[string, Record<string, string | undefined>]>([
  ["a deleted module that held a provider", { part: undefined }],
  ["a module that does not parse", { "part/more.tf": 'output "o" { value = [ }' }],
  ["a variables file that nothing needs", { "other.auto.tfvars": "unused = [" }],
  ["a provider that is not installed and has no object", { "more.tf": 'resource "nowhere_thing" "x" {}' }],
  ["a module that cannot be fetched and has no object", { "more.tf": `module "new" { source = ${NOWHERE} }` }],
  [
    "an error beside the value that a provider needs",
    {
      "main.tf": `locals {\n site = { proxy = "http://127.0.0.1:1", first = [][0] }\n}\n${proxied("local.site.proxy")}`,
    },
  ],
])("a saved destroy goes past %s", (_name, files) => {
  const stack = damage(files);
  stack.expect(0, PLAN);
  stack.expect(0, ["apply", "saved"]);
  expect([stack.alive(), stack.inState()]).toEqual([[], []]);
});

test.each<[string, Record<string, string>, string]>([
  ["an override that does not parse", { "override.tf": 'resource "local_file" "a" {' }, "override.tf"],
  ["an override in a module", { "part/x_override.tf": "locals { a = }" }, "x_override.tf"],
  ["a moved block that does not parse", { "more.tf": "moved {\n from = local_file.a\n to = }" }, "more.tf"],
  [
    "a module with objects that cannot be fetched",
    { "main.tf": `module "part" { source = ${NOWHERE} }` },
    "module.part",
  ],
  [
    "an error in the value that a provider needs",
    { "main.tf": `locals {\n site = { proxy = [][0] }\n}\n${proxied('try(local.site.proxy, "http://127.0.0.1:2")')}` },
    "Invalid index",
  ],
  ["a removed block that does not parse", { "more.tf": "removed {\n from = local_file.a\n" }, "more.tf"],
  ["a variables file that a provider needs", { "terraform.tfvars": 'proxy = "http://' }, "terraform.tfvars"],
  ["a later variables file that may set it anew", { "z.auto.tfvars": "proxy = = 1" }, "z.auto.tfvars"],
  [
    "a protection that an override adds",
    { "override.tf": `resource "local_file" "a" {\n${PROTECTED}\n}` },
    "local_file.a",
  ],
])("a destroy stops at %s", (_name, files, named) => {
  const stack = damage(files);
  expect(stack.expect(1, DESTROY).err).toContain(named);
  expect([stack.alive(), stack.read("terraform.tfstate")]).toEqual([["a", "b"], state]);
});

test("an ordinary apply takes no deleted module directory for a wish to delete", () => {
  const stack = damage({ part: undefined });
  stack.expect(1, APPLY);
  expect(stack.alive()).toEqual(["a", "b"]);
});

test("a destroy finishes when state records a loop, and says so first", () => {
  const stack = damage({});
  const looped = JSON.parse(state);
  const [a, b] = ["a", "b"].map((name) => looped.resources.find((resource) => resource.name === name).instances[0]);
  [a.dependencies, b.dependencies] = [["module.part.local_file.b"], ["local_file.a"]];
  stack.write("terraform.tfstate", JSON.stringify(looped));
  expect(stack.expect(0, PLAN).err).toContain("form a loop");
  stack.expect(0, ["apply", "saved"]);
  expect([stack.alive(), stack.inState()]).toEqual([[], []]);
});

test.each([
  ["-keep-protected", ["b"]],
  ["-unprotect=module.part.local_file.b", []],
])("a saved destroy remembers %s", (flag, left) => {
  const stack = damage({ "part/main.tf": `provider "local" {}\n${file("b", '"x"', PROTECTED)}` });
  stack.expect(0, [...PLAN, flag]);
  stack.expect(0, ["apply", "saved"]);
  expect([stack.alive(), stack.inState()]).toEqual([left, left]);
});

test("an ordinary apply finds every protection first, and -keep-protected keeps what a survivor needs", () => {
  const counted = (name: string, content: string, more = "") => file(name, content, `count = var.n\n${more}`);
  const blocks = counted("base", '"x"') + counted("kept", "local_file.base[0].id", PROTECTED) + counted("free", '"x"');
  const stack = build(world({ "main.tf": `variable "n" { default = 1 }\n${blocks}` }));
  expect(stack.expect(1, [...APPLY, "-var=n=0"]).err).toContain("local_file.kept[0]");
  expect(stack.alive()).toEqual(["base", "free", "kept"]);
  stack.expect(0, [...APPLY, "-var=n=0", "-keep-protected"]);
  expect(stack.alive()).toEqual(["base", "kept"]);
});
