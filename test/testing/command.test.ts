import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchStacks } from "../cli/support.js";
import { tofu } from "../support/tools.js";
import { holds, run } from "./support.js";

const makeStack = scratchStacks();

const eventsIn = (out: string) =>
  out
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type !== "version")
    .map((event) => [
      event.type,
      event["@message"],
      event["@testrun"],
      /^test_(plan|state)$|diag/.test(event.type) || event[event.type],
    ]);

test("init installs a run block's module, and test then prints what OpenTofu prints", () => {
  const stack = makeStack({
    "main.tf": `variable "name" {}\nresource "local_file" "a" {\n filename = "made"\n content = var.name\n}`,
    "package/main.tf": `module "inner" { source = "./inner" }\noutput "name" { value = module.inner.name }`,
    "package/inner/main.tf": `resource "random_pet" "name" {}\noutput "name" { value = random_pet.name.id }`,
  });
  const given = "variables { name = run.setup.name }";
  stack.write(
    "tests/a.tftest.hcl",
    run("setup", `module { source = "file://${stack.dir}/package" }`) +
      run("plans", "command = plan", given) +
      run("fails", given, holds(`local_file.a.content == ""`)),
  );
  expect(stack.rewild(["init"]).code).toBe(0);
  expect(readFileSync(join(stack.dir, ".terraform.lock.hcl"), "utf8")).toContain("hashicorp/random");

  const ours = stack.rewild(["test", "-json", "-verbose", "-junit-xml=results.xml"]);
  const theirs = stack.run(tofu, ["test", "-json", "-verbose"]);
  expect([ours.code, ...eventsIn(ours.out)]).toEqual([theirs.code, ...eventsIn(theirs.out)]);
  expect(readFileSync(join(stack.dir, "results.xml"), "utf8")).toContain('<failure message="It does not hold.">');
  expect(existsSync(join(stack.dir, "made"))).toBe(false);
  expect(readdirSync(join(stack.dir, ".terraform/rewild/tests"))).toEqual([]);
});

test("a mistake in a test file does not stop init", () => {
  const stack = makeStack({ "main.tf": "", "a.tftest.hcl": run("a", "unknown = 1") });
  expect(stack.rewild(["init"])).toMatchObject({
    code: 0,
    err: expect.stringContaining("Warning: Unsupported argument"),
  });
  expect(stack.rewild(["test"])).toMatchObject({ code: 1, out: "" });
});
