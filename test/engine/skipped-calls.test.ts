// The calls that a run leaves out, with the real `local` provider, and those that it must not.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { validate } from "../../src/commands.js";
import { apply, plan } from "../../src/index.js";
import { Channel } from "../../src/providers/grpc/channel.js";
import { actions, applied, initialised, stateOf, told, write, type Stack } from "./in-process.js";

const files = (more = `content = "text"`) => `resource "local_file" "a" {
  count    = 3
  filename = "\${count.index}.txt"
  ${more}
}`;

async function counted(command, stack: Stack) {
  const spy = vi.spyOn(Channel.prototype, "call");
  onTestFinished(() => spy.mockRestore());
  spy.mockClear();
  const result = await command({ ...stack, ...(command === plan && { parallelism: 1 }) });
  const count = (name: RegExp) => spy.mock.calls.filter(([path]) => name.test(path)).length;
  const calls = {
    upgrade: count(/UpgradeResourceState/),
    read: count(/ReadResource/),
    validate: count(/ValidateResource/),
  };
  return { ...result, calls };
}

test("an unchanged object is read, and only the first of its type is upgraded", async () => {
  const stack = await applied({ "main.tf": files() });
  const result = await counted(plan, stack);
  expect([result.calls, actions(result)]).toEqual([{ upgrade: 1, read: 3, validate: 0 }, []]);
  expect((await counted(validate, stack)).calls.validate).toBe(1);
});

test("what is to change is validated, whether its configuration is new or not", async () => {
  const stack = await applied({ "main.tf": files() });
  rmSync(join(stack.dir, "1.txt"));
  const drifted = await counted(plan, stack);
  expect([drifted.calls.validate, actions(drifted)]).toEqual([1, ["create local_file.a[1]"]]);

  write(stack, { "main.tf": files(`content = "text"\nfile_permission = "9"\nlifecycle { ignore_changes = all }`) });
  expect(await plan(stack)).toMatchObject({
    ok: false,
    diagnostics: expect.arrayContaining([expect.objectContaining({ address: "local_file.a[0]" })]),
  });
});

test("a warning comes in every plan", async () => {
  const stack = await initialised({ "main.tf": `resource "random_string" "a" {\n length = 3\n number = true\n}` });
  expect((await apply(stack)).ok).toBe(true);
  expect(told(await plan(stack))).toEqual(["warning: Attribute Deprecated"]);
});

test("no digest is kept of a configuration that holds a secret", async () => {
  const stack = await applied({ "main.tf": files(`content = sensitive("hunter2")`) });
  expect((await counted(plan, stack)).calls.validate).toBe(3);
});

test.each([
  ["has an attribute that the schema lacks", (attributes) => ({ ...attributes, since_removed: 1 })],
  ["lacks an attribute", (attributes) => ({ ...attributes, source: undefined })],
])("a record that %s goes to the provider", async (_name, change) => {
  const stack = await applied({ "main.tf": files() });
  const state = stateOf(stack);
  const last = state.resources[0].instances[2];
  last.attributes = change(last.attributes);
  writeFileSync(join(stack.dir, "terraform.tfstate"), JSON.stringify(state));
  const result = await counted(plan, stack);
  expect([result.calls.upgrade, actions(result)]).toEqual([2, []]);
  expect(readFileSync(join(stack.dir, "2.txt"), "utf8")).toBe("text");
});
