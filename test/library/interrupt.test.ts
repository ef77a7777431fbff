import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listState } from "../../src/commands.js";
import { rewild } from "../support/tools.js";
import { env, stack } from "./stacks.js";

test("a second interrupt ends a run that cannot save, and the journal has what it did", async () => {
  let writes = 0;
  const backend = createServer((request, response) => {
    if (request.method === "GET") response.writeHead(404).end();
    else writes++;
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void backend.close().closeAllConnections());
  await once(backend, "listening");
  const dir = await stack(`
    terraform {
      backend "http" { address = "http://127.0.0.1:${backend.address().port}/state" }
    }
    resource "terraform_data" "a" {}`);

  const child = spawn(process.execPath, [rewild, "apply", "-auto-approve"], { cwd: dir, env });
  const closed = once(child, "close");
  let printed = "";
  child.stderr.on("data", (data) => (printed += data));
  child.stdout.resume();
  await expect.poll(() => writes, { timeout: 60_000 }).toBe(1);
  // Signals that come close together count as one.
  const interrupting = setInterval(() => child.kill("SIGINT"), 200);
  expect(await closed.finally(() => clearInterval(interrupting))).toEqual([1, null]);
  expect(printed).toContain("Exiting at once");
  expect(await listState({ dir, env })).toMatchObject({ addresses: ["terraform_data.a"] });
});
