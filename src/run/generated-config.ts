// `-generate-config-out`: a new file of configuration, which never takes the place of one that exists.
import { lstat, writeFile } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { Diagnostics, fail, messageOf, refuseCombination } from "../base/diagnostic.js";
import { throwIfInterrupted } from "../base/errors.js";
import { generatedFile } from "../plan/generated/blocks.js";
import { generateForImports } from "../plan/generated/imports.js";
import { readPrior } from "../prior/reader.js";
import { ifPresent } from "../state/private-file.js";
import { askingOnce, type Request } from "./request.js";
import { withRun } from "./run.js";
import { openStack, withFiles, type Stack } from "./stack.js";

const SUMMARY = "Cannot write the generated configuration";

/** Checks the place before any work. The function that it gives writes the file. */
export async function openGeneratedFile(request: Request, name: string): Promise<(text: string) => Promise<void>> {
  const path = resolve(request.dir, name);
  if (name.endsWith(".json")) fail("invalid-option", SUMMARY, `It is not written in JSON, so it cannot go in ${name}.`);
  if (await ifPresent(lstat(path))) fail("invalid-option", SUMMARY, `${name} exists already. Name a new file.`);
  return async (text) => {
    throwIfInterrupted(request.signal);
    await writeFile(path, text, { flag: "wx" }).catch((error: unknown) =>
      fail("system-error", SUMMARY, messageOf(error)),
    );
    request.onEvent({ type: "notice", message: `Wrote ${name}. Review it before you apply it or commit it.` });
  };
}

/** Gives the stack with the new blocks in it. They are planned like any others, so a saved plan holds them too. */
export async function withGeneratedConfig(given: Request, name: string): Promise<Stack> {
  if (given.mode !== "normal") refuseCombination("-generate-config-out is only for a plan that builds.");
  const write = await openGeneratedFile(given, name);
  const request = { ...given, ask: askingOnce(given.ask) };
  const stack = openStack(request);
  // The plan that follows gives the same warnings again.
  const quiet = { ...stack, request: { ...stack.request, diagnostics: new Diagnostics() } };
  const access = { config: "whole", state: "lock", operation: "plan" } as const;
  const blocks = await withRun(quiet, access, undefined, ({ context, pool, session }) => {
    const reader = readPrior(context, pool, session.state, { ...request, destroys: false });
    return generateForImports(reader, { ...request, refreshOnly: false });
  });
  if (blocks.length === 0) return stack;
  const text = generatedFile(blocks);
  await write(text);
  return withFiles(stack, [{ name: basename(name), text }]);
}
