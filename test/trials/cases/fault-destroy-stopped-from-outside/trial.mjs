// SIGTERM in the middle of a destroy saves state and unlocks. When the lock is taken away instead, the run stops,
// and leaves both the new holder's lock and the stored state alone.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { APPLY, DESTROY, alive, build, refused, same, start } from "../../lib/local.mjs";
import { startStateServer } from "../../lib/state-server.mjs";

export default async function (t) {
  const server = await startStateServer(t);
  await build(t);

  let run = start(t.subject, DESTROY);
  await run.until(() => existsSync(t.path("waiting")), "the slow delete began");
  process.kill(run.pid, "SIGTERM");
  refused(await run.result, "SIGTERM");
  same([alive(t), server.count(), server.lock], [["base", "middle"], 2, undefined], "alive, in state, and the lock");

  await t.builder(APPLY);
  t.remove("waiting");
  run = start(t.subject, DESTROY);
  await run.until(() => existsSync(t.path("waiting")), "the slow delete began");
  server.lock = { ID: "someone-else" };
  const stored = server.state;
  t.write("go", "");
  assert.match(refused(await run.result, "a lost lock").output, /lock was lost/);
  same(
    [server.lock, server.state === stored],
    [{ ID: "someone-else" }, true],
    "the lock, and whether state is as it was",
  );
}
