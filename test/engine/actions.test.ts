// Providers' actions, on the real `local` provider.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { show, test as runTests, validate } from "../../src/commands.js";
import { apply, destroy, plan } from "../../src/index.js";
import { decodePlan, encodePlan } from "../../src/plan/saved/format.js";
import { planJson } from "../../src/render/json/plan.js";
import { renderPlan } from "../../src/render/plan/plan.js";
import { applied, initialised, stateOf, write } from "./in-process.js";

const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code);
const log = ({ dir }) =>
  existsSync(join(dir, "log")) ? readFileSync(join(dir, "log"), "utf8").trim().split("\n") : [];
const action = (name: string, script: string, more = "") =>
  `action "local_command" "${name}" {\n${more}\n config {\n command = "sh"\n arguments = ["-c", "${script}"]\n}\n}\n`;
const trigger = (events: string, name: string, more = "") =>
  `action_trigger {\n events = [${events}]\n actions = [action.local_command.${name}]\n${more}\n}\n`;
const file = (name: string, ...triggers: string[]) =>
  `resource "local_file" "${name}" {\n filename = "${name}"\n content = "${name}\\n"\n lifecycle {\n${triggers.join("")}}\n}\n`;

test("each event runs its actions in turn, from a saved plan too", async () => {
  const events = ["create", "update", "destroy"].flatMap((what) => [`before_${what}`, `after_${what}`]);
  const main = (input: string, version = 1) =>
    events
      .map((event) =>
        action(event, `echo ${event} \${caller.${event.startsWith("after") ? "output" : "input"}} >> log`),
      )
      .join("") +
    `resource "terraform_data" "a" {\n input = "${input}"\n triggers_replace = ${version}\n lifecycle {\n` +
    events.map((event) => trigger(event, event)).join("") +
    `${trigger("after_create", "after_create", 'condition = terraform_data.a.id == "never"')}}\n}\n`;
  const stack = await applied({ "main.tf": main("one") });
  expect(await validate(stack)).toMatchObject({ ok: true, diagnostics: [] });
  write(stack, { "main.tf": main("two") });
  await apply(stack);
  write(stack, { "main.tf": main("three", 2) });
  await plan({ ...stack, out: "saved" });
  const shown = (await show({ ...stack, file: "saved" })).plan;
  expect([...renderPlan(shown, { color: false })].join("")).toContain(
    "# action.local_command.before_destroy will be invoked (before_destroy of terraform_data.a)",
  );
  expect(JSON.parse([...planJson(shown)].join("")).action_invocations[0]).toMatchObject({
    config_values: { arguments: ["-c", "echo before_destroy two >> log"] },
    lifecycle_action_trigger: { action_trigger_event: "BeforeDestroy", action_trigger_block_index: 4 },
  });
  expect(await apply({ ...stack, planFile: "saved" })).toMatchObject({ ok: true, diagnostics: [] });
  expect(log(stack)).toEqual([
    ...["before_create one", "after_create one", "before_update two", "after_update two"],
    ...["before_destroy two", "after_destroy two", "before_create three", "after_create three"],
  ]);
});

test("nothing that a backup needs is deleted until it has succeeded", async () => {
  const stack = await applied({ "main.tf": file("db") + file("vault") });
  const guarded = file("db", trigger("before_destroy", "backup")) + file("vault");
  const alive = () => ["db", "vault"].filter((name) => existsSync(join(stack.dir, name)));
  const unusable = [
    action("backup", "exit 1 # ${local_file.vault.id}"),
    action("backup", "${var.lost}"),
    action("backup", "true", "x = = 1"),
    "",
  ];
  for (const backup of unusable) {
    write(stack, { "main.tf": guarded + backup });
    expect([(await destroy(stack)).ok, alive()]).toEqual([false, ["db", "vault"]]);
  }
  write(stack, { "main.tf": guarded + action("backup", "cat ${caller.filename} ${local_file.vault.filename} >> log") });
  expect([(await destroy(stack)).ok, alive(), log(stack)]).toEqual([true, [], ["db", "vault"]]);
});

test("an instance that a smaller count removes still runs its own action", async () => {
  const main = (count: number) =>
    action("bye", "echo ${count.index} >> log", `count = ${count}`) +
    `resource "terraform_data" "a" {\n count = ${count}\n lifecycle {\n${trigger("before_destroy", "bye[count.index]")}}\n}\n`;
  const stack = await applied({ "main.tf": main(2) });
  write(stack, { "main.tf": main(1) });
  expect([(await apply(stack)).ok, log(stack)]).toEqual([true, ["1"]]);
});

test("on_failure decides what a failed action does to the run and to its object", async () => {
  const failing = (mode: string) => file(mode, trigger("after_create", "fails", `on_failure = ${mode}`));
  const stack = await initialised({
    "main.tf": action("fails", "exit 1") + ["continue", "halt", "taint"].map(failing).join(""),
  });
  const { report } = await apply(stack);
  expect(report.causes.map(({ step }) => step.change.key).sort()).toEqual(["local_file.halt", "local_file.taint"]);
  expect(stateOf(stack).resources.map(({ instances }) => instances[0].status)).toEqual([
    undefined,
    undefined,
    "tainted",
  ]);
});

test("-invoke runs one action, changes no object, and shows no secret", async () => {
  const secret = 'variable "key" {\n default = "hunter2hunter2"\n sensitive = true\n}\n';
  const actions =
    action("say", "echo ${count.index} ${var.key} | tee -a log", "count = 2") +
    action("each", "echo ${caller.filename} >> log");
  const stack = await applied({ "main.tf": secret + actions + file("a", trigger("before_update", "each")) });
  write(stack, { "more.tf": file("pending") });
  const said: unknown[] = [];
  const onEvent = (event) => event.type === "action" && said.push(event.line);
  const result = await apply({ ...stack, invoke: "action.local_command.say[1]", onEvent });
  expect([result.ok, said.join() + [...renderPlan(result.plan, { color: false })].join("")]).toEqual([
    true,
    expect.not.stringContaining("hunter2"),
  ]);
  await plan({ ...stack, invoke: "action.local_command.each", out: "saved" });
  await apply({ ...stack, planFile: "saved" });
  expect([log(stack), stateOf(stack).resources.length]).toEqual([["1 hunter2hunter2", "a"], 1]);
  expect(codes(await plan({ ...stack, invoke: "action.local_command.say[2]" }))).toEqual(["no-such-object"]);
});

test("a saved plan that lacks a destroy's action is refused", async () => {
  const stack = await applied({
    "main.tf": action("backup", "true") + file("db", trigger("before_destroy", "backup")),
  });
  await plan({ ...stack, mode: "destroy", out: "saved" });
  const path = join(stack.dir, "saved");
  const saved = decodePlan(readFileSync(path), "saved");
  writeFileSync(
    path,
    encodePlan({ ...saved, changes: saved.changes.map((one) => ({ ...one, invocations: undefined })) }),
  );
  expect(codes(await apply({ ...stack, planFile: "saved" }))).toEqual(["stale-plan"]);
});

test("a mocked provider's action does nothing", async () => {
  const stack = await initialised({
    "main.tf": action("say", "echo ran >> log") + file("a", trigger("after_create, before_destroy", "say")),
    "a.tftest.hcl": 'mock_provider "local" {}\nrun "a" {}\n',
  });
  expect([(await runTests(stack)).ok, log(stack)]).toEqual([true, []]);
});
