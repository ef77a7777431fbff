// The calls that a run leaves out, with the real `local` provider, and those that it must not.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { plan } from "../../src/index.js";
import { Channel } from "../../src/providers/grpc/channel.js";
import { actions, applied, stateOf, type Stack } from "./in-process.js";

const FILES = `resource "local_file" "a" {
  count    = 3
  filename = "\${count.index}.txt"
  content  = "text"
}`;

async function planned(stack: Stack) {
  const spy = vi.spyOn(Channel.prototype, "call");
  onTestFinished(() => spy.mockRestore());
  const result = await plan({ ...stack, parallelism: 1 });
  const count = (name: RegExp) => spy.mock.calls.filter(([path]) => name.test(path)).length;
  const calls = {
    upgrade: count(/UpgradeResourceState/),
    read: count(/ReadResource/),
    validate: count(/ValidateResource/),
  };
  return { ...result, calls };
}

test("an unchanged object is read and validated, and only the first of its type is upgraded", async () => {
  const stack = await applied({ "main.tf": FILES });
  const result = await planned(stack);
  expect([result.calls, actions(result)]).toEqual([{ upgrade: 1, read: 3, validate: 3 }, []]);
});

test.each([
  ["has an attribute that the schema lacks", (attributes) => ({ ...attributes, since_removed: 1 })],
  ["lacks an attribute", (attributes) => ({ ...attributes, source: undefined })],
])("a record that %s goes to the provider", async (_name, change) => {
  const stack = await applied({ "main.tf": FILES });
  const state = stateOf(stack);
  const last = state.resources[0].instances[2];
  last.attributes = change(last.attributes);
  writeFileSync(join(stack.dir, "terraform.tfstate"), JSON.stringify(state));
  const result = await planned(stack);
  expect([result.calls.upgrade, actions(result)]).toEqual([2, []]);
  expect(readFileSync(join(stack.dir, "2.txt"), "utf8")).toBe("text");
});
