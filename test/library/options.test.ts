import { beforeAll, expect, test } from "vitest";
import { apply, destroy, plan } from "../../src/index.js";
import { built, inState } from "./stacks.js";

const TWO = 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n';
const A = ["terraform_data.a"];
const operations = { apply, destroy, plan };

let options;
beforeAll(async () => {
  options = await built(TWO);
  await plan({ ...options, mode: "destroy", out: "all.plan" });
});

test.each([
  ["destroy", { target: A }, 'Did you mean "targets"?'],
  ["destroy", { targets: A[0] }, '"targets" must be of type array'],
  ["destroy", { keepProtected: "false" }, '"keepProtected" must be of type boolean'],
  ["destroy", { mode: "refresh-only" }, 'destroy has no option "mode"'],
  ["destroy", { planFile: "all.plan" }, 'destroy has no option "planFile"'],
  ["destroy", { retryForMs: NaN }, '"retryForMs" must be zero or more'],
  ["destroy", { parallelism: 0 }, "one or more"],
  ["apply", { mode: "Destroy" }, '"mode" must be one of'],
  ["apply", { out: "next.plan" }, 'apply has no option "out"'],
  ["apply", { planFile: "all.plan", targets: A }, "applied whole"],
  ["apply", { planFile: "all.plan", keepProtected: true }, "applied whole"],
  ["apply", { planFile: "all.plan", mode: "refresh-only" }, 'made in the mode "destroy"'],
  ["plan", { dir: undefined }, '"dir" is required'],
])("%s refuses %j, and changes nothing", async (name, more, detail) => {
  expect(await operations[name]({ ...options, ...more })).toEqual({
    ok: false,
    diagnostics: [expect.objectContaining({ detail: expect.stringContaining(detail) })],
  });
  expect(inState(options.dir)).toEqual(["a", "b"]);
});
