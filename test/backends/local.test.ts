import { once } from "node:events";
import { lstatSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { spawn } from "node:child_process";
import { expect, test } from "vitest";
import { parseState } from "../../src/state/format.js";
import { object, PATIENT, scratch, stateText, textOf } from "../state/support.js";
import { rewild, tofu } from "../support/tools.js";
import { testInterop } from "./interop.js";

const STATE = "terraform.tfstate";

testInterop(() => ({ block: 'backend "local" {\n path = "states/main.tfstate"\n}' }), { forceUnlock: false });

test("a run that changes nothing leaves every file as it was", async () => {
  const text = JSON.stringify(JSON.parse(stateText("a.one")), null, 2);
  const stack = scratch({ [STATE]: text });
  const session = await stack.session();
  session.replace(parseState(stateText("a.one"), "s"));
  session.record({ put: [object("a.one")], remove: ["a.none"] });
  expect(await session.close()).toEqual([]);
  expect([stack.read(STATE), readdirSync(stack.dir)]).toEqual([text, [STATE]]);
});

test("a lock on no state leaves no file", async () => {
  const stack = scratch();
  await (await stack.session({ state: "lock" })).close();
  expect(readdirSync(stack.dir)).toEqual([]);
});

test.each([true, false])("a change is private, backed up, and made through a link (lock: %s)", async (lock) => {
  const stack = scratch({ "shared/real": stateText("a.one") });
  symlinkSync("shared/real", stack.path(STATE));
  const session = await stack.session({ lock });
  session.record({ remove: ["a.one"] });
  expect(await session.close()).toEqual([]);
  expect(lstatSync(stack.path(STATE)).isSymbolicLink()).toBe(true);
  expect(JSON.parse(stack.read("shared/real"))).toMatchObject({ serial: 4, lineage: "test-lineage", resources: [] });
  expect([stack.read(`${STATE}.backup`), readdirSync(stack.path("shared"))]).toEqual([stateText("a.one"), ["real"]]);
  for (const name of [STATE, `${STATE}.backup`]) expect(statSync(stack.path(name)).mode & 0o777).toBe(0o600);
});

test("-state is read, -state-out is written, and -backup=- keeps no backup", async () => {
  const stack = scratch({ in: stateText("a.one") });
  const session = await stack.session({ statePath: "in", stateOutPath: "out", backupPath: "-" });
  session.record({ put: [object("a.two")] });
  expect(await session.close()).toEqual([]);
  expect([stack.read("in"), await stack.keys({ statePath: "out" })]).toEqual([stateText("a.one"), ["a.one", "a.two"]]);
  expect(readdirSync(stack.dir)).toEqual([".terraform", "in", "out"]);
});

test("the backup of -state-out is the state that was there", async () => {
  const stack = scratch({ in: stateText("a.one"), out: stateText("a.other") });
  const session = await stack.session({ statePath: "in", stateOutPath: "out" });
  session.record({ put: [object("a.two")] });
  expect(await session.close()).toEqual([]);
  expect(stack.read("out.backup")).toBe(stateText("a.other"));
});

test.each(["true", "false"])("a state file that is a mount point is written in place (lock: %s)", async (lock) => {
  const stack = scratch({ [STATE]: "", outside: stateText("a.one", "a.two") });
  const command = [process.execPath, rewild, "taint", `-lock=${lock}`, "a.one"];
  const mounted = ["--mount", "--map-root-user", "sh", "-c", `mount --bind outside ${STATE} && exec "$@"`, "sh"];
  const { code, output } = await stack.run("unshare", ...mounted, ...command);
  expect(code, output).toBe(0);
  expect(parseState(stack.read("outside"), "s").objects.get("a.one")?.tainted).toBe(true);
});

test("two runs in one process keep each other out, and the refusal names the holder", async () => {
  const stack = scratch();
  await stack.session();
  const { ID, Who } = JSON.parse(stack.read(`.${STATE}.lock.info`));
  await expect(stack.session()).rejects.toThrow(new RegExp(`${ID}[^]*${Who}`));
});

test("an OpenTofu that waited for the lock finds what rewild wrote meanwhile, and its own change lasts", async () => {
  const stack = scratch({ [STATE]: stateText("a.one") });
  const session = await stack.session();
  const args = ["state", "mv", "-lock-timeout=60s", "a.new", "a.moved"];
  const waiter = spawn(tofu, args, { cwd: stack.dir, env: { ...stack.env, TF_LOG: "trace" } });
  let log = "";
  waiter.stderr.on("data", (chunk) => (log += chunk));
  await expect.poll(() => log, PATIENT).toContain("locking");
  session.record({ put: [object("a.new")] });
  const exit = once(waiter, "exit");
  await session.close();
  expect([(await exit)[0], await stack.keys()]).toEqual([0, ["a.moved", "a.one"]]);
});

test.each([
  { change: "replaced", serial: 4, message: "it has serial 4, not 3" },
  { change: "rewritten", serial: 4, message: "it has serial 4, not 3" },
  { change: "rewritten", serial: 3, message: "it has other objects under the same serial" },
])("a state file that is $change with serial $serial is not overwritten", async ({ change, serial, message }) => {
  const stack = scratch({ [STATE]: stateText("a.one") });
  const session = await stack.session();
  const theirs = stateText("a.theirs").replace('"serial":3', `"serial":${serial}`);
  if (change === "replaced") rmSync(stack.path(STATE));
  stack.write(STATE, theirs);
  await expect(session.verify()).rejects.toThrow(message);
  await expect(session.intend({ action: "delete", address: object("a.one").address })).rejects.toThrow(message);
  session.record({ put: [object("a.ours")] });
  expect(textOf(await session.close())).toContain("errored.tfstate");
  expect([stack.read(STATE), await stack.keys({ statePath: "errored.tfstate" })]).toEqual([
    theirs,
    ["a.one", "a.ours"],
  ]);
});

test("a write that fails leaves the state whole, and the next run recovers the change", async () => {
  const stack = scratch({ [STATE]: stateText("a.one") });
  mkdirSync(stack.path(`.${STATE}.new`));
  const session = await stack.session();
  session.record({ put: [object("a.two")] });
  expect(textOf(await session.close())).toContain("The whole state is in errored.tfstate");
  expect([stack.read(STATE), await stack.keys()]).toEqual([stateText("a.one"), ["a.one", "a.two"]]);
});
