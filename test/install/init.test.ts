import { expect, test } from "vitest";
import { init, type InitOptions } from "../../src/commands.js";
import { renderDiagnostics } from "../../src/render/diagnostics.js";
import { hcl, scratch, type Files } from "../config/support.js";

const BACKEND = hcl('terraform { backend "local" { path = "elsewhere.tfstate" } }');
const STATE = JSON.stringify({ version: 4, serial: 1, lineage: "l", outputs: { a: { value: 1, type: "number" } } });

function run(files: Files, options: Partial<InitOptions>) {
  const dir = scratch({ "main.tf": BACKEND, ...files });
  return init({ ...options, dir, env: { HOME: dir, ...options.env } });
}

test.each([
  ['pth = "hunter2"', 'Did you mean "path"?'],
  ['path = "hunter2', "settings.hcl:1"],
  ["path = hunter2", "settings.hcl:1"],
])("an error in a -backend-config file shows no value: %s", async (text, words) => {
  const { diagnostics } = await run({ "settings.hcl": text }, { backendConfig: ["settings.hcl"] });
  const shown = renderDiagnostics(diagnostics, { color: false });
  expect(shown).toContain(words);
  expect(shown).not.toContain("hunter2");
});

test.each<[string, Partial<InitOptions>]>([
  ["State was not copied", { confirm: () => Promise.resolve(false) }],
  ["State was not migrated", { backend: false, migrateState: true }],
  ["Unable to open CLI configuration file", { forceCopy: true, env: { TF_CLI_CONFIG_FILE: "absent" } }],
])("init succeeds, but warns: %s", async (summary, options) => {
  expect(await run({ "terraform.tfstate": STATE }, options)).toMatchObject({ ok: true, diagnostics: [{ summary }] });
});
