import { expect, test } from "vitest";
import { getModules, renderDiagnostics } from "../../src/commands.js";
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

test("-deprecation chooses by where a module comes from", async () => {
  const call = (name: string, source: string) => `module "${name}" {\n source = "${source}"\n old = 1\n}\n`;
  const far = makeStack({ "main.tf": OLD + call("inner", "./m"), "m/main.tf": OLD });
  const { dir } = makeStack({ "m/main.tf": OLD, "main.tf": call("near", "./m") + call("far", far.dir) });
  await getModules({ dir, env: { HOME: dir } });
  const { diagnostics } = await plan({ dir, env: { HOME: dir } });
  const shown = (deprecation) =>
    renderDiagnostics(diagnostics, { color: false, deprecation }).match(/(?<=module ")\w+/g) ?? [];
  expect(new Set(shown("module:all"))).toEqual(new Set(["near", "far", "inner"]));
  expect([new Set(shown("module:local")), shown("module:none")]).toEqual([new Set(["near"]), []]);
});
