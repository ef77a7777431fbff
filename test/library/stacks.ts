// Scratch stacks for tests that call the library in their own process.
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { init } from "../../src/commands.js";
import { apply } from "../../src/index.js";
import { engineEnv } from "../support/tools.js";

export const home = realpathSync(mkdtempSync(join(tmpdir(), "library-")));
export const env = engineEnv(home);
afterAll(() => rmSync(home, { recursive: true, force: true }));

export const write = (dir: string, name: string, text: string) => writeFileSync(join(dir, name), text);
export const read = (dir: string, name: string) => readFileSync(join(dir, name), "utf8");

/** An initialised directory with this configuration, or with the example's. */
export async function stack(config?: string) {
  const dir = mkdtempSync(join(home, "stack-"));
  if (config) write(dir, "main.tf", config);
  else cpSync("examples/shop", dir, { recursive: true });
  await init({ dir, env });
  return dir;
}

/** The options for a stack that has been applied. */
export async function built(config: string) {
  const options = { dir: await stack(config), env };
  expect(await apply(options)).toMatchObject({ ok: true });
  return options;
}

export const inState = (dir: string, name = "terraform.tfstate") =>
  JSON.parse(read(dir, name)).resources.flatMap(({ name, instances }) => instances.map(() => name));

export const summaries = ({ diagnostics }) => diagnostics.map(({ summary }) => summary);
