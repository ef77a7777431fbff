import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { format, formatText } from "../../src/commands.js";
import { formatSource } from "../../src/hcl/format.js";
import { directoryWith } from "../lang/console.js";
import { randomExpressions } from "../lang/generate.js";
import { engineEnv, tofu } from "../support/tools.js";

const messy = readFileSync(join(import.meta.dirname, "messy.txt"), "utf8");
const generated = randomExpressions(1, 300).map((text, index) => `a${index}=${text.replaceAll(", ", ",\n")}\n`);

test.each([
  ["a messy file", messy],
  ["CRLF", messy.replaceAll("\n", "\r\n")],
  ["a byte order mark", "\uFEFFa=1\n"],
  ["no last line break", "a=1 # one\nbb=2 /* two */"],
  ["space at the end", "a=1\n \t"],
  ["generated expressions", generated.join("")],
])("formats %s as tofu does", (_name, input) => {
  const dir = directoryWith({ "a.tf": input });
  execFileSync(tofu, ["fmt"], { cwd: dir, env: engineEnv(dir) });
  expect(formatSource(input)).toBe(readFileSync(join(dir, "a.tf"), "utf8"));
});

const FILES = { "a.tf": "a=1\n", "b.tfvars": "b = 1\n", ".c.tf": "c=1\n", "d.tf.json": "{}", "sub/e.tofu": "e=1\n" };

test.each([
  [{}, ["a.tf"]],
  [{ recursive: true }, ["a.tf", "sub/e.tofu"]],
  [{ targets: ["sub", ".c.tf"] }, ["sub/e.tofu", ".c.tf"]],
])("rewrites the files that %j selects", async (options, names) => {
  const dir = directoryWith(FILES);
  expect((await format({ dir, ...options })).changed.map(({ name }) => name)).toEqual(names);
  const rewritten = Object.keys(FILES).filter((name) => readFileSync(join(dir, name), "utf8") !== FILES[name]);
  expect(rewritten.sort()).toEqual(names.toSorted());
});

test("shows a diff without writing", async () => {
  const dir = directoryWith(FILES);
  const { changed } = await format({ dir, write: false, diff: true });
  expect(changed).toEqual([{ name: "a.tf", diff: "--- old/a.tf\n+++ new/a.tf\n@@ -1,1 +1,1 @@\n-a=1\n+a = 1\n" }]);
  expect(readFileSync(join(dir, "a.tf"), "utf8")).toBe("a=1\n");
});

test("reports what it cannot read, leaves that alone, and formats the rest", async () => {
  const latin = Buffer.from('a="é"\n', "latin1");
  const dir = directoryWith({ "bad.tf": "a=(\n", "latin.tf": latin, "ok.tf": "a=1\n", "x.txt": "" });
  const { ok, changed, diagnostics } = await format({ dir, targets: ["gone.tf", "x.txt", "."] });
  expect([ok, changed, diagnostics.length]).toEqual([false, [{ name: "ok.tf" }], 4]);
  expect(readFileSync(join(dir, "bad.tf"), "utf8")).toBe("a=(\n");
  expect(readFileSync(join(dir, "latin.tf"))).toEqual(latin);
});

test("formats text", async () => {
  expect(await formatText({ text: "a=1\n" })).toMatchObject({ ok: true, text: "a = 1\n", changed: true });
  expect(await formatText({ text: "a=\n" })).toMatchObject({ ok: false, changed: false });
});
