import { expect, test } from "vitest";
import { importObject, listState, readOutputs } from "../../src/commands.js";
import { toPlain } from "../../src/index.js";
import { scratchStacks } from "../cli/support.js";

const makeStack = scratchStacks();

test("an import stands when an output cannot be evaluated, and the other outputs follow it", async () => {
  const { dir } = makeStack({
    "main.tf": `
      resource "terraform_data" "a" {}
      output "id" { value = terraform_data.a.id }
      output "number" { value = tonumber(terraform_data.a.id) }`,
  });
  const options = { dir, env: { HOME: dir } };
  const { ok, diagnostics } = await importObject({ ...options, address: "terraform_data.a", id: "adopted" });
  expect([ok, diagnostics[0].summary]).toEqual([true, "Outputs may be out of date"]);
  expect((await listState(options)).addresses).toEqual(["terraform_data.a"]);
  const { outputs } = await readOutputs(options);
  expect([...outputs].map(([name, { value }]) => [name, toPlain(value)])).toEqual([["id", "adopted"]]);
});
