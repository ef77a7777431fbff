// The fixtures are files as a release wrote them. They never change, and every later release must open them.
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { encryptionOf } from "../../src/run/stack-backend.js";
import { listHistory, readEarlierState } from "../../src/state/history/history.js";
import { stringValue } from "../../src/values/value.js";
import { keysOf, object, scratch, stateText, textOf } from "./support.js";

const FIXTURES = "test/state/fixtures";
const JOURNALS = ".terraform/rewild/journal";
const HISTORY = ".terraform/rewild/history/default";
const WITH_KEY = { TF_ENCRYPTION: readFileSync(join(FIXTURES, "encryption.txt"), "utf8") };

test.each([
  ["journal-1", {}],
  ["journal-1-encrypted", WITH_KEY],
])("%s is replayed", async (name, env) => {
  const stack = scratch({}, env);
  cpSync(join(FIXTURES, name, "terraform.tfstate"), stack.path("terraform.tfstate"));
  cpSync(join(FIXTURES, name, "run.journal"), stack.path(`${JOURNALS}/1-a.journal`));
  const { state, warnings } = await stack.session({ state: "lock" });
  expect(keysOf(state)).toEqual(["terraform_data.made", "terraform_data.saved"]);
  expect([state.serial, state.outputs.get("name")?.value]).toEqual([5, stringValue("x")]);
  expect(textOf(warnings)).toMatch(/unknown outcome[^]*terraform_data.pending/);
});

test("history-1 is read, newest first, both plain and encrypted", async () => {
  const stack = scratch({}, WITH_KEY);
  cpSync(join(FIXTURES, "history-1"), stack.path(HISTORY), { recursive: true });
  const cipher = encryptionOf(stack.stack()).state();
  const found = (await listHistory(stack.path(".terraform"), "default")).map(async ({ path, savedAt, serial }) => [
    savedAt.toISOString(),
    serial,
    keysOf(await readEarlierState(path, cipher)),
  ]);
  expect(await Promise.all(found)).toEqual([
    ["2026-01-02T00:00:00.000Z", 4, ["terraform_data.old", "terraform_data.saved"]],
    ["2026-01-01T00:00:00.000Z", 3, ["terraform_data.old"]],
  ]);
});

test("a journal of a later format stops the run, and leaves no lock", async () => {
  const stack = scratch({ [`${JOURNALS}/1-a.journal`]: '{"rewild_journal":3}\n' });
  await expect(stack.session()).rejects.toThrow(
    /1-a.journal has format version 3, and this rewild reads up to version 2/,
  );
  rmSync(stack.path(JOURNALS), { recursive: true });
  expect((await stack.session()).exists).toBe(false);
});

test("a history of a later format is refused and left alone, and state is still saved", async () => {
  const stack = scratch({ "terraform.tfstate": stateText(), [`${HISTORY}/v3-anything`]: "" });
  const refusal = "v3-anything has format version 3, and this rewild reads up to version 2";
  await expect(listHistory(stack.path(".terraform"), "default")).rejects.toThrow(refusal);
  const session = await stack.session();
  session.record({ put: [object("a.new")] });
  expect(await session.close()).toMatchObject([{ severity: "warning", detail: expect.stringContaining(refusal) }]);
  expect([await stack.keys(), readdirSync(stack.path(HISTORY))]).toEqual([["a.new"], ["v3-anything"]]);
});
