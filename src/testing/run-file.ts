// Runs the blocks of one test file, each as soon as those that it waits for have ended.
import type { RunBlock } from "../config/tests/model.js";
import { Semaphore } from "../stacks/semaphore.js";
import { worstStatus, type FileResult, type RunResult } from "./results.js";
import { runBlock } from "./run-block.js";
import type { FileUnderTest } from "./run-stack.js";
import { runNamedBy, type RunOutputs } from "./variables.js";

/** `outputs` are those of the block, and of all that it has waited for. */
type Ended = Readonly<{ result: RunResult; outputs: RunOutputs; stopsRest: boolean }>;

/** A block that is not parallel parts those before it from those after it. */
function awaitedBy(block: RunBlock, earlier: readonly RunBlock[]): RunBlock[] {
  const lastAlone = earlier.findLastIndex(({ parallel }) => !parallel);
  const named = new Set(block.references.map(runNamedBy));
  return earlier.filter(
    ({ name, stateKey }, index) =>
      index === lastAlone || (index > lastAlone && (!block.parallel || stateKey === block.stateKey || named.has(name))),
  );
}

export async function runFile(
  under: FileUnderTest,
  { signal, verbose = false }: Readonly<{ signal: AbortSignal; verbose?: boolean }>,
): Promise<FileResult> {
  const slots = new Semaphore();
  const run = async (block: RunBlock, before: readonly Ended[]): Promise<Ended> => {
    const outputs = new Map(before.flatMap((one) => [...one.outputs]));
    const skips = signal.aborted || before.some(({ stopsRest }) => stopsRest);
    const skipped = { name: block.name, diagnostics: [], startedAt: new Date().toISOString(), elapsedMs: 0 };
    const result: RunResult = skips ? { ...skipped, status: "skip" } : await runBlock(under, block, outputs, verbose);
    return { result, outputs, stopsRest: skips || result.status === "error" };
  };
  const endings = new Map<RunBlock, Promise<Ended>>();
  for (const block of under.file.runs) {
    const awaited = awaitedBy(block, [...endings.keys()]).flatMap((other) => endings.get(other) ?? []);
    endings.set(
      block,
      Promise.all(awaited).then((before) => slots.take(() => run(block, before))),
    );
  }
  // The clean-up comes next, so no block may still be running, whatever another has thrown.
  await Promise.allSettled(endings.values());
  const runs = (await Promise.all(endings.values())).map(({ result }) => result);
  const status = runs.length > 0 ? worstStatus(runs.map((one) => one.status)) : "pass";
  return { name: under.file.source.name, status, runs };
}
