import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { leaks, removeState } from "../../src/commands.js";
import { apply, destroy } from "../../src/index.js";
import { built, inState, read, summaries, write } from "./stacks.js";

const file = (type: string, name: string) => `resource "${type}" "${name}" {\n filename = "note"\n content = "x"\n}\n`;
const statuses = (result) => result.leaks.map(({ address, status }) => `${address} ${status}`);

test("what rewild deleted is gone, even when a stranger has used its name since, until it is made and lost again", async () => {
  const options = await built(file("local_file", "a"));
  await destroy(options);
  write(options.dir, "note", "x");
  expect(statuses(await leaks({ ...options, restore: true }))).toEqual(["local_file.a gone"]);
  expect(inState(options.dir)).toEqual([]);
  const folder = join(options.dir, ".terraform/rewild/deleted/default");
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600]);

  await apply(options);
  await removeState({ ...options, addresses: ["local_file.a"] });
  expect(statuses(await leaks(options))).toEqual(["local_file.a alive"]);
});

test("an object that a resource of another type took over comes back only when it is named", async () => {
  const options = await built(file("local_file", "old"));
  await removeState({ ...options, addresses: ["local_file.old"] });
  write(options.dir, "main.tf", file("local_sensitive_file", "new"));
  await apply(options);

  expect(summaries(await leaks({ ...options, restore: true }))).toEqual([]);
  expect(inState(options.dir)).toEqual(["new"]);
  await leaks({ ...options, restore: true, targets: ["local_file.old"] });
  expect(inState(options.dir)).toEqual(["old", "new"]);
});

test("a backup that cannot be read is passed over with a warning, unless it is named", async () => {
  const options = await built('resource "terraform_data" "a" {}');
  write(options.dir, "terraform.tfstate.1.backup", "{");
  const result = await leaks(options);
  expect([result.ok, summaries(result)]).toEqual([
    false,
    ["An earlier state was not searched", "Nothing was searched"],
  ]);
  expect(await leaks({ ...options, files: ["terraform.tfstate.1.backup"] })).toMatchObject({ ok: false });
});

test("a named state of another lineage is pointed out", async () => {
  const options = await built('resource "terraform_data" "a" {}');
  write(
    options.dir,
    "other.json",
    JSON.stringify({ ...JSON.parse(read(options.dir, "terraform.tfstate")), lineage: "b" }),
  );
  const notices = [];
  await leaks({ ...options, files: ["other.json"], onEvent: ({ message }) => notices.push(message) });
  expect(notices).toEqual([expect.stringContaining("other.json is of another lineage")]);
});
