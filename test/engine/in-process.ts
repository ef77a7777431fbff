// Scratch stacks for tests that call the library in their own process.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, expect } from "vitest";
import { init } from "../../src/commands.js";
import { apply } from "../../src/index.js";
import { engineEnv } from "../support/tools.js";

const home = mkdtempSync(join(tmpdir(), "rewild-engine-"));
afterAll(() => rmSync(home, { recursive: true, force: true }));

export type Stack = { dir: string; env: Record<string, string> };

export function write({ dir }: Stack, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
}

export const stateOf = ({ dir }: Stack) => JSON.parse(readFileSync(join(dir, "terraform.tfstate"), "utf8"));

/** Gives the options for the stack. */
export async function initialised(files: Record<string, string>): Promise<Stack> {
  const stack = { dir: mkdtempSync(join(home, "stack-")), env: engineEnv(home) };
  write(stack, files);
  expect((await init(stack)).diagnostics).toEqual([]);
  return stack;
}

export async function applied(files: Record<string, string>): Promise<Stack> {
  const stack = await initialised(files);
  expect(await apply(stack)).toMatchObject({ ok: true, diagnostics: [] });
  return stack;
}

export const actions = ({ plan }) =>
  plan.changes.filter(({ action }) => action !== "no-op").map(({ action, key }) => `${action} ${key}`);

export const told = ({ diagnostics }) => diagnostics.map(({ severity, summary }) => `${severity}: ${summary}`);
