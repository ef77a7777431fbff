// The bundle's entry. It answers each seed with the message of its failure, or with nothing.
import { parentPort } from "node:worker_threads";
import { checkStory, type Property } from "../stories/properties.js";
import { finishTest } from "./without-vitest.js";

parentPort!.on("message", async ({ property, seed }: { property: Property; seed: number }) => {
  const failure = await checkStory(property, seed).catch((error: unknown) => String(error));
  finishTest();
  parentPort!.postMessage(failure);
});
