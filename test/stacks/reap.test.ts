import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { apply, applyAll, HOST, listWorkspaces, reap } from "../../src/api.js";
import { systemHost } from "../../src/run/host.js";
import { workspaceMatcher } from "../../src/stacks/reap/patterns.js";
import { scratch } from "../state/support.js";

const HOUR = 3_600_000;

/** Logs its delete, which fails while the file `stuck-NAME-WORKSPACE` is there. */
const thing = (name: string, input = "1", more = "") => `
  resource "terraform_data" "${name}" {
    input = ${input}
    provisioner "local-exec" {
      when    = destroy
      command = "test ! -f $TOP/stuck-${name}-\${terraform.workspace} && echo ${name}-\${terraform.workspace} >> $TOP/log"
    }
    ${more}
  }
  output "id" { value = terraform_data.${name}.id }`;

const TWO_STACKS = {
  "net/main.tf": thing("net"),
  "app/main.tf": `
    variable "on" { default = null }
    data "terraform_remote_state" "net" {
      backend   = "local"
      workspace = coalesce(var.on, terraform.workspace)
      config    = { workspace_dir = "../net/terraform.tfstate.d" }
    }
    ${thing("app", "data.terraform_remote_state.net.outputs.id")}`,
};

/** Every workspace is built and looks two days old. */
async function previews(names: string[], files: Record<string, string> = { "main.tf": thing("a") }) {
  const stack = scratch(files);
  const options = { dir: stack.dir, env: { ...stack.env, TOP: stack.dir } };
  const dirs = Object.keys(files).map((file) => file.replace("main.tf", ""));
  const stateOf = (name: string, dir = "") =>
    stack.path(`${dir}${name === "default" ? "" : `terraform.tfstate.d/${name}/`}terraform.tfstate`);
  const age = (name: string, hours: number, within = dirs) => {
    const then = new Date(Date.now() - hours * HOUR);
    for (const dir of within) utimesSync(stateOf(name, dir), then, then);
  };
  for (const workspace of names) {
    expect(await applyAll({ ...options, workspace })).toMatchObject({ ok: true });
    age(workspace, 48);
  }
  return {
    ...stack,
    options,
    age,
    stateOf,
    deleted: () => (existsSync(stack.path("log")) ? stack.read("log").trim().split("\n") : []),
    async reap(more = {}) {
      const result = await reap({
        ...options,
        workspaces: ["pr-*"],
        olderThanMs: 24 * HOUR,
        retryForMs: 0,
        all: dirs.length > 1,
        ...more,
      });
      return {
        ...result,
        statuses: Object.fromEntries(result.workspaces?.map((one) => [one.workspace, one.status]) ?? []),
      };
    },
  };
}

test.each([
  ["pr-*", "pr-1 pr-12 pr-1-db"],
  ["*", "pr-1 pr-12 pr-1-db old-pr-1 prx1"],
  ["pr-1", "pr-1"],
  ["pr.1", ""],
  ["*r-1*1", ""],
  ["*-1*b", "pr-1-db"],
  ["def*", ""],
  ["default", "default"],
])("the pattern %s matches %j", (pattern, expected) => {
  const names = "default pr-1 pr-12 pr-1-db old-pr-1 prx1".split(" ");
  expect(names.filter(workspaceMatcher([pattern])).join(" ")).toBe(expected);
});

test.each([[[]], [[""]], [["pr-[0-9]"]], [["a/*"]]])("the patterns %j are refused", (patterns) => {
  expect(() => workspaceMatcher(patterns)).toThrow("Invalid workspace pattern");
});

test("only the old workspaces that match go, and a dry run or a refusal changes nothing", async () => {
  const estate = await previews(["default", "pr-1", "pr-2", "prod"]);
  estate.age("pr-2", 23);
  const before = readFileSync(estate.stateOf("pr-1"));
  expect((await estate.reap({ dryRun: true, deleteWorkspace: true })).statuses).toEqual({
    "pr-1": "due",
    "pr-2": "young",
  });
  expect(await estate.reap({ approve: async () => false })).toMatchObject({ ok: false, declined: true });
  expect([estate.deleted(), readFileSync(estate.stateOf("pr-1"))]).toEqual([[], before]);

  expect(await estate.reap()).toMatchObject({ ok: true, statuses: { "pr-1": "done", "pr-2": "young" } });
  estate.age("pr-1", 48);
  expect((await estate.reap()).statuses["pr-1"]).toBe("empty");
  await estate.reap({ workspaces: ["*"], deleteWorkspace: true });
  expect([estate.deleted(), readdirSync(estate.path("terraform.tfstate.d"))]).toEqual([["a-pr-1", "a-prod"], ["pr-2"]]);
});

test("a workspace that fails or cannot be read stops no other, and is kept", async () => {
  const estate = await previews(["pr-1", "pr-2", "pr-3"]);
  estate.write("stuck-a-pr-1", "");
  estate.write("terraform.tfstate.d/pr-2/terraform.tfstate", "{");
  estate.age("pr-2", 48);
  const result = await estate.reap({ deleteWorkspace: true });
  expect(result).toMatchObject({ ok: false, statuses: { "pr-1": "failed", "pr-2": "failed", "pr-3": "done" } });
  expect(readdirSync(estate.path("terraform.tfstate.d"))).toEqual(["pr-1", "pr-2"]);
  expect(await estate.keys({ workspace: "pr-1" })).toEqual(["terraform_data.a"]);
});

test("an environment is as young as its youngest stack, and goes in order", async () => {
  const estate = await previews(["pr-1", "pr-2"], TWO_STACKS);
  estate.age("pr-2", 1, ["app/"]);
  expect((await estate.reap()).statuses).toEqual({ "pr-1": "done", "pr-2": "young" });
  expect(estate.deleted()).toEqual(["app-pr-1", "net-pr-1"]);
});

test("a lock or a write that comes after the plan, in any stack, spares the whole environment", async () => {
  const estate = await previews(["pr-1", "pr-2", "pr-3"], TWO_STACKS);
  const lock = (workspace: string) => estate.session({ dir: estate.path("net"), workspace, state: "lock" });
  await lock("pr-1");
  const result = await estate.reap({
    async approve(workspaces) {
      expect(workspaces.map(({ status }) => status)).toEqual(["locked", "due", "due"]);
      await lock("pr-2");
      estate.age("pr-3", 0, ["net/"]);
      return true;
    },
  });
  expect(result).toMatchObject({ ok: true, statuses: { "pr-1": "locked", "pr-2": "locked", "pr-3": "young" } });
  expect(estate.deleted()).toEqual([]);
  const { details } = await listWorkspaces({ dir: estate.path("net"), env: estate.env, details: true });
  expect(details.map(({ name, objects, lock }) => [name, objects, lock?.holder?.Operation])).toEqual([
    ["default", 0, undefined],
    ["pr-1", 1, "OperationTypeApply"],
    ["pr-2", 1, "OperationTypeApply"],
    ["pr-3", 1, undefined],
  ]);
});

test("a workspace stays while another stands on it, and goes after that one", async () => {
  const estate = await previews(["pr-1"], TWO_STACKS);
  await apply({ ...estate.options, dir: estate.path("app"), workspace: "pr-2", variables: { on: "pr-1" } });
  expect((await estate.reap()).workspaces[0]).toMatchObject({ status: "needed", neededBy: ["pr-2"] });

  estate.write("stuck-app-pr-2", "");
  expect((await estate.reap({ olderThanMs: 0 })).statuses).toEqual({ "pr-1": "needed", "pr-2": "failed" });
  rmSync(estate.path("stuck-app-pr-2"));
  expect((await estate.reap({ olderThanMs: 0 })).ok).toBe(true);
  expect(estate.deleted()).toEqual(["app-pr-2", "app-pr-1", "net-pr-1"]);
});

test("a workspace that is a copy of one that stays is not destroyed", async () => {
  const estate = await previews(["prod"]);
  estate.write("terraform.tfstate.d/pr-1/terraform.tfstate", readFileSync(estate.stateOf("prod")));
  expect((await estate.reap({ olderThanMs: 0 })).workspaces).toMatchObject([{ status: "needed", neededBy: ["prod"] }]);
});

test("a protection in one stack leaves the whole environment, until it is lifted", async () => {
  const files = { "a/main.tf": thing("a"), "b/main.tf": thing("b", "1", "lifecycle { prevent_destroy = true }") };
  const estate = await previews(["pr-1"], files);
  expect([(await estate.reap()).statuses, estate.deleted()]).toEqual([{ "pr-1": "failed" }, []]);
  expect((await estate.reap({ unprotect: ["*"] })).statuses).toEqual({ "pr-1": "done" });
});

test("where the backend keeps no time, no age is guessed", async () => {
  const estate = await previews(["pr-1"]);
  const local = await systemHost.loadBackend("local");
  const open: typeof local.open = async (...given) => {
    const backend = await local.open(...given);
    return { ...backend, store: async (name) => Object.assign(await backend.store(name), { writtenAt: undefined }) };
  };
  const timeless = { [HOST]: { ...systemHost, loadBackend: async () => ({ ...local, open }) } };
  expect((await estate.reap(timeless)).workspaces).toMatchObject([
    { status: "failed", diagnostics: [{ code: "age-unknown" }] },
  ]);
  expect((await estate.reap({ ...timeless, olderThanMs: 0 })).statuses).toEqual({ "pr-1": "done" });
});
