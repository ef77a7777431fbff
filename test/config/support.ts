import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tmpdir } from "node:os";
import { onTestFinished } from "vitest";
import type { Diagnostic } from "../../src/base/diagnostic.js";
import { GUARD_NAMES } from "../../src/clouds/tables/guard-names.js";
import { collectInputs, type InputOptions } from "../../src/config/inputs.js";
import { loadConfig } from "../../src/config/load.js";

export type Files = Record<string, string | Uint8Array>;

export function write(dir: string, files: Files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
}

/** A directory that lasts for one test. A string is the text of main.tf. */
export function scratch(files: Files | string = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "rewild-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  write(dir, typeof files === "string" ? { "main.tf": files } : files);
  return dir;
}

export function optionsFor(dir: string, given: Partial<InputOptions> = {}) {
  const env = given.env ?? {};
  const inputs = collectInputs({ ...given, dir, env });
  return { dir, dataDir: join(dir, ".terraform"), env, workspace: "default", inputs, guardNames: GUARD_NAMES };
}

export const load = (files: Files | string, given?: Partial<InputOptions>) =>
  loadConfig(optionsFor(scratch(files), given));

export const errorsIn = (diagnostics: readonly Diagnostic[]) =>
  diagnostics.filter(({ severity }) => severity === "error").map(({ summary }) => summary);

/** Lets a table write a whole block on one line: `;` ends a line, and braces get lines of their own. */
export const hcl = (text: string) => text.replace(/\{ /g, "{\n").replace(/ \}/g, "\n}").replace(/; /g, "\n") + "\n";
