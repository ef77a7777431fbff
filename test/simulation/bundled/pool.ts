// Runs stories on code that esbuild has bundled. Under Vitest each use of an import is a call, which slows the engine.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import { build } from "esbuild";
import { withQuickSpreads } from "../../../scripts/spreads.js";
import { checkStory, type Property } from "../stories/properties.js";

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** A saved plan is synced to its disk, which takes no time in memory. */
const TMPDIR = existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

async function bundle(): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [here("worker.ts")],
    alias: { vitest: here("without-vitest.ts") },
    ...{ bundle: true, write: false, platform: "node", target: "node20", packages: "external" },
    // Without the function round it, every name at the top would be a property of the global object.
    format: "iife",
    supported: { "dynamic-import": false },
    logLevel: "error",
  });
  return withQuickSpreads(outputFiles[0]!.text);
}

/** A thread is kept for later seeds, since it takes hundreds of them to reach its full speed. */
export class StoryPool {
  private code: Promise<string> | undefined;
  private readonly idle: Worker[] = [];

  /** A seed that fails is run again under Vitest, whose errors have a diff and point into the source. */
  async check(property: Property, seed: number): Promise<void> {
    const worker = this.idle.pop() ?? (await this.start());
    worker.postMessage({ property, seed });
    const [failure] = await once(worker, "message");
    this.idle.push(worker);
    if (failure === undefined) return;
    await checkStory(property, seed);
    throw new Error(`it fails in the bundle, and passes on its own: ${failure}`);
  }

  async close() {
    await Promise.all(this.idle.splice(0).map((worker) => worker.terminate()));
  }

  private async start(): Promise<Worker> {
    return new Worker(await (this.code ??= bundle()), {
      eval: true,
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: 96 },
      env: { ...process.env, TMPDIR },
    });
  }
}
