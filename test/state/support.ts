import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { onTestFinished } from "vitest";
import { BUILT_IN_PROVIDER } from "../../src/addresses/provider.js";
import { Diagnostics, type Diagnostic } from "../../src/base/diagnostic.js";
import { parseInstanceAddress } from "../../src/lang/parse-address.js";
import { openSession, readState } from "../../src/run/open-state.js";
import type { StackOptions } from "../../src/run/options.js";
import { toRequest } from "../../src/run/request.js";
import { openStack } from "../../src/run/stack.js";
import { serializeState } from "../../src/state/format.js";
import { State, type StoredObject } from "../../src/state/state.js";
import { engineEnv, tofu } from "../support/tools.js";

/** A `terraform_data` object that the stock engines can read. */
export function object(address: string, rest: Partial<StoredObject> = {}): StoredObject {
  return {
    address: parseInstanceAddress(address),
    provider: { module: [], source: BUILT_IN_PROVIDER },
    tainted: false,
    schemaVersion: 0,
    attributes: JSON.stringify({ id: `id of ${address}`, input: null, output: null, triggers_replace: null }),
    sensitivePaths: [],
    dependencies: [],
    createBeforeDestroy: false,
    ...rest,
  };
}

export function stateOf(...objects: (string | StoredObject)[]): State {
  const state = Object.assign(new State(), { lineage: "test-lineage", serial: 3 });
  for (const one of objects) state.put(typeof one === "string" ? object(one) : one);
  return state;
}

export const stateText = (...objects: (string | StoredObject)[]) => serializeState(stateOf(...objects));
export const keysOf = (state: State | undefined) => [...(state?.objects.keys() ?? [])].sort();
export const textOf = (diagnostics: readonly Diagnostic[]) =>
  diagnostics.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n");

export type Outcome = { code: number; stdout: string; output: string };

/** A stack's folder for one test. */
export function scratch(files: Record<string, string> = {}, extraEnv: Record<string, string> = {}) {
  const dir = mkdtempSync(join(tmpdir(), "rewild-state-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  const env = { ...engineEnv(dir), TF_CLI_ARGS: "-no-color", ...extraEnv } as Record<string, string>;
  const path = (name: string) => join(dir, name);
  const write = (name: string, content: string | Buffer) => {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  const run = (program: string, ...args: string[]) =>
    new Promise<Outcome>((resolve) =>
      execFile(program, args, { cwd: dir, env }, (error, stdout, stderr) =>
        resolve({ code: error ? Number(error.code ?? -1) : 0, stdout, output: stdout + stderr }),
      ),
    );
  const stack = (options: Partial<StackOptions> = {}, diagnostics?: Diagnostics) =>
    openStack(toRequest({ dir, env, ...options }, diagnostics));
  return {
    dir,
    env,
    path,
    write,
    run,
    stack,
    options: { dir, env },
    read: (name: string) => readFileSync(path(name), "utf8"),
    /** Runs OpenTofu, which must succeed, and gives what it printed. */
    async tofu(...args: string[]) {
      const { code, stdout, output } = await run(tofu, ...args);
      if (code !== 0) throw new Error(`tofu ${args.join(" ")}: ${output}`);
      return stdout;
    },
    async session(options: Partial<StackOptions> & Partial<Parameters<typeof openSession>[1]> = {}) {
      const diagnostics = new Diagnostics();
      const { config = "whole", state = "write", operation = "apply", ...rest } = options;
      const session = await openSession(
        stack(options, diagnostics),
        { config, state, operation },
        { retryForMs: 0, ...rest },
      );
      onTestFinished(async () => void (await session.close()));
      return Object.assign(session, { warnings: diagnostics.all });
    },
    keys: async (options: Partial<StackOptions> = {}) => keysOf(await readState(stack(options))),
  };
}

export type Scratch = ReturnType<typeof scratch>;
export const PATIENT = { timeout: 60_000, interval: 25 };
