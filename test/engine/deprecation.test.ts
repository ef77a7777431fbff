import { expect, test } from "vitest";
import { plan } from "../../src/index.js";
import { scratchStacks } from "../cli/support.js";

const makeStack = scratchStacks();
const OLD = 'variable "old" {\n  default = 0\n  deprecated = "Use new."\n}\n';

test.each([
  ["nothing sets it", "", {}, []],
  ["a module call sets it", "old = 1", {}, ['The module has deprecated "old": Use new.']],
  ["the root module is given it", "", { old: 1 }, ['A value was given for "old", which is deprecated: Use new.']],
])("a deprecated variable, when %s", async (_name, argument, variables, expected) => {
  const { dir } = makeStack({ "m/main.tf": OLD, "main.tf": `${OLD}module "m" {\n source = "./m"\n ${argument}\n}\n` });
  const { ok, diagnostics } = await plan({ dir, env: { HOME: dir }, variables });
  expect([ok, diagnostics.map(({ detail }) => detail)]).toEqual([true, expected]);
});
