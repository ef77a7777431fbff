import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { moveState, pushState, show, why } from "../../src/commands.js";
import { apply, destroy, toPlain } from "../../src/index.js";
import { renderStoredObject } from "../../src/render/state.js";
import { built, inState, read, summaries, write } from "./stacks.js";

const TWO = 'resource "terraform_data" "a" {}\nresource "terraform_data" "b" {}\n';

describe("-keep-protected", () => {
  const counted = (count: number) => `
    resource "terraform_data" "base" {}
    resource "terraform_data" "node" {
      count      = ${count}
      input      = count.index
      depends_on = [terraform_data.base]
      lifecycle { prevent_destroy = true }
    }
    resource "terraform_data" "list" { input = terraform_data.node[*].input }
    output "nodes" { value = length(terraform_data.node) }`;

  test("an instance that it keeps is out of the configuration's values, as it was in the plan", async () => {
    const options = await built(counted(2));
    write(options.dir, "main.tf", counted(1));
    const result = await apply({ ...options, keepProtected: true });
    expect(result).toMatchObject({ ok: true, report: { counts: { changed: 1, kept: 1 } } });
    expect(toPlain(result.outputs.get("nodes").value)).toBe(1);
    expect(inState(options.dir)).toEqual(["base", "list", "node", "node"]);
  });

  test("without it, why explains the whole destroy, and warns", async () => {
    const result = await why({ ...(await built(counted(1))), address: "terraform_data.node" });
    expect([result.ok, summaries(result)]).toEqual([true, ["A destroy would be refused"]]);
    expect(result.explanations[0].steps[0].awaitedBy.map(({ next }) => next.change.key)).toEqual([
      "terraform_data.base",
    ]);
  });

  test("why says what keeps an object", async () => {
    const options = await built(counted(1));
    const { explanations } = await why({ ...options, keepProtected: true, address: "terraform_data.base" });
    expect(explanations).toMatchObject([{ keptBecause: "terraform_data.node[0] depends on it", steps: [] }]);
  });
});

test("why knows an object that the plan leaves out", async () => {
  const { explanations } = await why({
    ...(await built(TWO)),
    excludes: ["terraform_data.a"],
    address: "terraform_data.a",
  });
  expect(explanations).toMatchObject([{ change: { action: "no-op" }, steps: [] }]);
});

test("no provisioner runs once the state has been taken over while approval was awaited", async () => {
  const options = await built(`
    resource "terraform_data" "a" {
      provisioner "local-exec" {
        when    = destroy
        command = "touch ran"
      }
    }`);
  const state = JSON.parse(read(options.dir, "terraform.tfstate"));
  const approve = async () => (write(options.dir, "terraform.tfstate", JSON.stringify({ ...state, serial: 99 })), true);
  expect(await destroy({ ...options, lock: false, approve })).toMatchObject({ ok: false });
  expect([existsSync(join(options.dir, "ran")), inState(options.dir)]).toEqual([false, ["a"]]);
});

test.each([
  [{ stateOutPath: "terraform.tfstate" }],
  [{ stateOutPath: "terraform.tfstate", lock: false }],
  [{ statePath: "terraform.tfstate", stateOutPath: "./terraform.tfstate", lock: false }],
])("state mv knows its own state under another spelling: %j", async (paths) => {
  const options = await built(TWO);
  const result = await moveState({ ...options, ...paths, from: "terraform_data.a", to: "terraform_data.c" });
  expect([summaries(result), inState(options.dir)]).toEqual([[], ["b", "c"]]);
});

test("state push forgets nothing for a file without a lineage, unless it is forced", async () => {
  const options = { ...(await built(TWO)), name: "empty.json", content: Buffer.from('{"version":4,"resources":[]}') };
  expect((await pushState(options)).diagnostics).toMatchObject([{ detail: expect.stringContaining("no lineage") }]);
  expect(inState(options.dir)).toEqual(["a", "b"]);
  await pushState({ ...options, force: true });
  expect(inState(options.dir)).toEqual([]);
});

test("one object is shown without a secret that reached it through another", async () => {
  const options = await built(`
    resource "terraform_data" "a" { input = sensitive("hunter2hunter2") }
    resource "terraform_data" "b" { input = terraform_data.a.output }`);
  const shown = await show({ ...options, address: "terraform_data.b" });
  const [first] = shown.state.objects.values();
  const text = renderStoredObject(first, shown, { color: false });
  expect(text).toMatch(/"b" {[^]*input += \(sensitive value\)/);
  expect(text).not.toContain("hunter2");
});
