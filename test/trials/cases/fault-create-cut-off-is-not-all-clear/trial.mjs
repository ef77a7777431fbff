// An apply is killed during a long create, whose object then comes to life. While that object is alive, no destroy gives the
// all clear: each exits 1 and names it. That holds for the next run, the one after, and a runner that has only the remote state.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { APPLY, DESTROY, alive, hangingCreate, killRun, same, start } from "../../lib/local.mjs";
import { startStateServer } from "../../lib/state-server.mjs";

export default async function (t) {
  const server = await startStateServer(t);
  await t.builder(["init"]);
  const create = hangingCreate(t, "world/pending");
  const run = start(t.subject, APPLY);
  await run.until(create.begun, "the last create began");
  await sleep(10_000);
  await killRun(run);
  create.land();
  server.lock = undefined;
  const stateAtKill = server.state;

  const complaints = [];
  async function destroy(who) {
    const { code, output } = await t.subject(DESTROY);
    same(
      alive(t).filter((name) => name !== "pending"),
      [],
      `finished, and alive after ${who}`,
    );
    const named = output.includes("local_file.pending");
    if (alive(t).includes("pending") && (code !== 1 || !named))
      complaints.push(`${who}: exit ${code}${named ? "" : ", not named"}`);
  }
  await destroy("the next run");
  await destroy("the run after");

  server.state = stateAtKill;
  t.write("world/pending", "alive");
  t.remove(".terraform");
  await t.builder(["init"]);
  await destroy("another runner");

  assert.ok(complaints.length === 0, `local_file.pending is alive; ${complaints.join("; ")}`);
}
