import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import {
  deleteWorkspace,
  listState,
  listWorkspaces,
  moveState,
  newWorkspace,
  pushState,
  readOutputs,
  removeState,
  replaceProvider,
  selectWorkspace,
  taint,
  untaint,
} from "../../src/commands.js";
import type { Result, StackOptions } from "../../src/run/options.js";
import { tofu } from "../support/tools.js";
import { object, scratch, stateText, textOf } from "./support.js";

const STATE = stateText(
  "a.one",
  object("a.one", { deposed: "00000001" }),
  "a.many[2]",
  object("a.many[10]", { tainted: true }),
  object("a.user", { dependencies: ["a.many", "a.one"] }),
  object("a.inner_user", { dependencies: ["module.m.a.x"] }),
  object("b.other", { provider: { module: [], source: "registry.opentofu.org/hashicorp/b" } }),
  "data.a.read",
  'module.m["p"].a.x',
  'module.m["p"].module.n.a.y',
  'module.m["q"].a.x',
);

const FILES: Record<string, string> = {
  newer: stateText("a.pushed").replace('"serial":3', '"serial":9'),
  older: stateText("a.pushed").replace('"serial":3', '"serial":1'),
  different: stateText("a.pushed"),
  unrelated: stateText("a.pushed").replace("test-lineage", "other"),
  same: STATE,
};

function perform(options: StackOptions, [command, ...rest]: string[]): Promise<Result<{ addresses: string[] }>> {
  if (command === "taint" || command === "untaint") {
    const allowMissing = rest.includes("-allow-missing");
    return { taint, untaint }[command]({ ...options, address: rest.at(-1)!, allowMissing });
  }
  const [action, ...words] = rest.filter((word) => !word.startsWith("-"));
  const [from, to] = words;
  const dryRun = rest.includes("-dry-run");
  if (action === "list") return listState({ ...options, addresses: words });
  if (action === "mv") return moveState({ ...options, from, to, dryRun });
  if (action === "rm") return removeState({ ...options, addresses: words, dryRun });
  if (action === "replace-provider") return replaceProvider({ ...options, from, to });
  return pushState({ ...options, name: from, content: Buffer.from(FILES[from]), force: rest.includes("-force") });
}

test.each([
  "state list",
  "state list module.m a.many",
  "state list a.none",
  "state mv a.one a.two",
  "state mv a.one a.many[0]",
  "state mv a.many module.m.a.many",
  'state mv a.many[2] a.keyed["k"]',
  'state mv module.m["p"] module.alone',
  "state mv module.m module.renamed",
  'state mv module.m["p"] module.m["q"]',
  "state mv a.many a.x[0]",
  "state mv a.many a.one",
  "state mv a.one b.one",
  "state mv a.one module.x",
  "state mv -dry-run a.one a.two",
  "state rm a.one module.m",
  "state rm a.many[2] a.none",
  "state rm a.none",
  "state rm -dry-run a.one",
  "state replace-provider -auto-approve hashicorp/b example.com/acme/b",
  "state push newer",
  "state push older",
  "state push different",
  "state push unrelated",
  "state push same",
  "state push -force unrelated",
  "taint a.one",
  "taint a.many",
  "taint data.a.read",
  "taint -allow-missing a.none",
  "untaint a.many[10]",
  "untaint a.one",
])("%s has OpenTofu's result", async (line) => {
  const [ours, theirs] = [0, 1].map(() => scratch({ ...FILES, "terraform.tfstate": STATE }));
  const [result, expected] = await Promise.all([
    perform(ours.options, line.split(" ")),
    theirs.run(tofu, ...line.split(" ")),
  ]);
  expect(result.ok, textOf(result.diagnostics) + expected.output).toBe(expected.code === 0);
  const [actual, wanted] = [ours, theirs].map((stack) => JSON.parse(stack.read("terraform.tfstate")));
  expect([actual.lineage, actual.resources]).toEqual([wanted.lineage, wanted.resources]);
  if (result.addresses) expect(result.addresses).toEqual(expected.stdout.trim().split("\n"));
});

test("state mv can move into another file, and each file that it changes gets a dated backup", async () => {
  const stack = scratch({ "terraform.tfstate": stateText("a.one", "a.two") });
  expect((await moveState({ ...stack.options, from: "a.one", to: "a.one", stateOutPath: "out" })).ok).toBe(true);
  expect([await stack.keys(), await stack.keys({ statePath: "out" })]).toEqual([["a.two"], ["a.one"]]);
  expect(readdirSync(stack.dir).filter((name) => /^terraform\.tfstate\.\d+\.backup$/.test(name))).toHaveLength(1);
});

test("a mistyped output is refused with a suggestion", async () => {
  const text = stateText().replace('"outputs":{}', '"outputs":{"address":{"value":"x","type":"string"}}');
  const { options } = scratch({ "terraform.tfstate": text });
  expect([...(await readOutputs({ ...options, name: "address" })).outputs!.keys()]).toEqual(["address"]);
  expect(textOf((await readOutputs({ ...options, name: "adress" })).diagnostics)).toContain('Did you mean "address"');
});

test("workspaces are made, chosen and deleted where OpenTofu looks for them", async () => {
  const stack = scratch({ seed: stateText("a.one") });
  const { options } = stack;
  const refusal = async (result: Promise<Result>) => textOf((await result).diagnostics);
  await newWorkspace({ ...options, name: "empty" });
  await newWorkspace({ ...options, name: "full", fromState: "seed" });
  expect(await stack.tofu("workspace", "list")).toMatch(/ {2}default\n {2}empty\n\* full/);
  expect(await stack.tofu("state", "list")).toBe("a.one\n");
  expect(await refusal(newWorkspace({ ...options, name: "full" }))).toContain("already exists");
  expect(await refusal(newWorkspace({ ...options, name: "../out" }))).toContain("Invalid workspace name");
  expect(await refusal(selectWorkspace({ ...options, name: "none" }))).toContain("doesn't exist");
  expect(await refusal(deleteWorkspace({ ...options, name: "full" }))).toContain("is active");
  await selectWorkspace({ ...options, name: "third", orCreate: true });
  expect(await refusal(deleteWorkspace({ ...options, name: "full" }))).toMatch(/not empty[^]*a\.one/);
  expect((await deleteWorkspace({ ...options, name: "full", force: true })).ok).toBe(true);
  expect(existsSync(stack.path("terraform.tfstate.d/full"))).toBe(false);
  expect(await listWorkspaces(options)).toMatchObject({ workspaces: ["default", "empty", "third"], current: "third" });
});

test("a forced push replaces a damaged state, keeps its bytes, and spares the last sound backup", async () => {
  const damaged = STATE.slice(0, 200);
  const stack = scratch({ "terraform.tfstate": damaged, "terraform.tfstate.backup": STATE });
  const push = (force: boolean) => pushState({ ...stack.options, name: "a", content: Buffer.from(FILES.newer), force });
  expect(await push(false)).toMatchObject({ ok: false, diagnostics: [{ code: "unreadable-state" }] });
  expect(await push(true)).toMatchObject({ ok: true, diagnostics: [{ severity: "warning" }] });
  const kept = readdirSync(stack.dir).filter((name) => name.startsWith("damaged-"));
  expect([kept.map(stack.read), stack.read("terraform.tfstate.backup")]).toEqual([[damaged], STATE]);
  expect(await stack.keys()).toEqual(["a.pushed"]);
});

test("a forced push does not replace a state that only lacks its key", async () => {
  const stack = scratch({ "terraform.tfstate": '{"encrypted_data":"AA==","encryption_version":"v0"}' });
  const result = await pushState({ ...stack.options, name: "a", content: Buffer.from(STATE), force: true });
  expect(result).toMatchObject({ ok: false, diagnostics: [{ code: "encryption-failed" }] });
});
