// Which stacks are found, and which are left alone, through the library.
import { cpSync, existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyAll, initAll, listStacks } from "../../src/commands.js";
import { apply, toPlain } from "../../src/index.js";
import { scratchStacks } from "../cli/support.js";
import { logged, reads } from "./support.js";

const makeStack = scratchStacks();
const PROTECTED = "lifecycle { prevent_destroy = true }";

function estateOf(files: Record<string, string>) {
  const { dir, env, write } = makeStack(files);
  return {
    write,
    options: { dir, env },
    path: (name: string) => join(dir, name),
    /** Gives the id of the stack's object. */
    async build(name: string, config: string) {
      write(`${name}/main.tf`, config);
      const { diagnostics, outputs } = await apply({ dir: join(dir, name), env });
      expect(diagnostics).toEqual([]);
      return `"${toPlain(outputs!.get("id")!.value)}"`;
    },
    destroy: (more = {}) => applyAll({ dir, env, mode: "destroy", ...more }),
    deleted: () => (existsSync(join(dir, "log")) ? readFileSync(join(dir, "log"), "utf8") : "").match(/^-.*/gm) ?? [],
  };
}

/** `user` is protected, and holds the id of `base`, pasted in. */
async function pastedId() {
  const estate = estateOf({});
  await estate.build("user", logged("user", await estate.build("base", logged("base", "1")), PROTECTED));
  return estate;
}

const statuses = ({ stacks }) => stacks.map(({ dir, status, heldBy }) => [dir, status, ...heldBy].join(" "));
const summaries = ({ diagnostics }) => diagnostics.map(({ summary }) => summary);

test("an id pasted into another stack orders them, and a protected object keeps the stacks that it needs", async () => {
  const estate = await pastedId();
  expect((await listStacks(estate.options)).stacks).toContainEqual({
    dir: "user",
    needs: [{ dir: "base", because: "terraform_data.user holds the id of its terraform_data.base" }],
  });
  expect(statuses(await estate.destroy())).toEqual(["user failed", "base held user"]);
  const kept = await estate.destroy({ keepProtected: true });
  expect([kept.ok, statuses(kept)]).toEqual([true, ["user done", "base kept user"]]);
  expect(kept.stacks!.map(({ counts }) => counts!.kept)).toEqual([1, 1]);
  expect(estate.deleted()).toEqual([]);
});

test("a state that cannot be read stops a teardown that nobody approves", async () => {
  const estate = await pastedId();
  estate.write("user/terraform.tfstate", "{");
  const inDoubt = ["A stack's state cannot be read", "The order of the stacks is in doubt"];
  expect(summaries(await estate.destroy())).toEqual(inDoubt);
  expect(summaries(await listStacks(estate.options))).toEqual(inDoubt);
  expect(estate.deleted()).toEqual([]);

  expect(statuses(await estate.destroy({ approve: async () => true }))).toEqual(["base done", "user failed"]);
});

test("a copy of a state is not destroyed in the original's place", async () => {
  const estate = await pastedId();
  cpSync(estate.path("user/terraform.tfstate"), estate.path("backup/terraform.tfstate"));
  expect(summaries(await estate.destroy())).toEqual(["Two stacks hold one object"]);
});

test("a need that gives no order still keeps a stack for a protected object", async () => {
  const estate = estateOf({});
  await estate.build("network", logged("network", "1"));
  const app = await estate.build("app", reads("network") + logged("app", "1"));
  await estate.build("network", logged("network", app, PROTECTED));
  const result = await estate.destroy({ keepProtected: true });
  expect(summaries(result)).toEqual(["Stacks need each other"]);
  expect(statuses(result)).toEqual(["app kept network", "network kept network"]);
  expect(estate.deleted()).toEqual([]);
});

test("a state that is kept in a folder of its own, and read through a link, is still its stack's", async () => {
  const backend = 'terraform {\n  backend "local" { path = "../states/terraform.tfstate" }\n}\n';
  const estate = estateOf({ "network/main.tf": backend, "app/main.tf": reads("current") });
  expect((await initAll(estate.options)).ok).toBe(true);
  await estate.build("network", backend + logged("network", "1"));
  symlinkSync("states", estate.path("current"));
  expect((await listStacks(estate.options)).waves).toEqual([["app"], ["network"]]);
});

test("a listener that throws does not end the run, and an ephemeral variable is asked for once", async () => {
  const variable = 'variable "token" {\n  ephemeral = true\n}\n';
  const { options } = estateOf({ "a/main.tf": variable + logged("a", "1") });
  const asked: unknown[] = [];
  const result = await applyAll({
    ...options,
    ask: async ({ description }) => String(asked.push(description)),
    onEvent() {
      throw new Error("oops");
    },
  });
  expect([statuses(result), asked]).toEqual([["a done"], ["For a."]]);
  expect(summaries(result)).toEqual(["An event listener failed"]);
});

test("a stack can read one that has no state yet, and will have no outputs", async () => {
  const { options } = estateOf({ "a/main.tf": 'resource "terraform_data" "a" {}', "b/main.tf": reads("a") });
  expect(statuses(await applyAll(options))).toEqual(["a done", "b done"]);
});

test("after an interrupt no stack starts, and each object is counted as left", async () => {
  const estate = estateOf({});
  await estate.build("a", logged("a", "1"));
  const controller = new AbortController();
  const result = await estate.destroy({ signal: controller.signal, onPlanned: () => controller.abort() });
  expect(result).toMatchObject({ ok: false, stacks: [{ status: "stopped", counts: { left: 1 } }] });
});

const TWO = { "a/main.tf": "", "b/main.tf": "" };

test.each([
  [
    "a needs b: data.terraform_remote_state.b reads its state",
    { "a/main.tf": reads("b"), "b/main.tf": reads("a") },
    {},
  ],
  ["There is no root module", { "notes.txt": "" }, {}],
  ["-target is for one stack", TWO, { targets: ["terraform_data.x"] }],
  ['no option "target"', TWO, { target: ["terraform_data.x"] }],
  ['declares a variable "nobody"', TWO, { variables: { nobody: 1 } }],
  ["cannot share a data directory", TWO, { env: { TF_DATA_DIR: "../data" } }],
  ["one or more", TWO, { stacksAtOnce: 0 }],
])("it is refused: %s", async (message, files, options) => {
  expect(await estateOf(files).destroy(options)).toMatchObject({
    ok: false,
    diagnostics: [{ detail: expect.stringContaining(message) }],
  });
});
