// The bundle's entry. It answers each seed with the message of its failure, or with nothing.
import { parentPort } from "node:worker_threads";
import { checkStory, type Property } from "../stories/properties.js";
import { finishTest } from "./without-vitest.js";

// A seed that fails is run again outside the bundle, with its stack trace.
Error.stackTraceLimit = 0;

parentPort!.on("message", async ({ property, seed }: { property: Property; seed: number }) => {
  const failure = await checkStory(property, seed).catch((error: unknown) => String(error));
  finishTest();
  parentPort!.postMessage(failure);
});
