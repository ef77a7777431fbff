// On the http backend, another's lock keeps a destroy out until force-unlock. It then writes under its own lock,
// gets past two refused writes, and unlocks.
import assert from "node:assert/strict";
import { DESTROY, alive, build, refused, same } from "../../lib/local.mjs";
import { startStateServer } from "../../lib/state-server.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const server = await startStateServer(t);
  await build(t);
  const earlier = JSON.parse(server.state);
  const ID = "5b1c8f0e-7d55-4c1e-9d7a-0c3f6f1f2a10";
  server.lock = {
    ID,
    Operation: "OperationTypeApply",
    Who: "ci@runner",
    Version: "1.11.0",
    Created: "2024-01-01T00:00:00Z",
  };

  const { output } = refused(await t.subject(DESTROY), "destroy while locked");
  assert.ok(output.includes(ID), "the lock's id is not named");
  same([alive(t).length, server.lock?.ID], [2, ID], "objects alive and lock held");

  succeeded(await t.subject(["force-unlock", "-force", ID]));
  let refusals = 2;
  server.refuse = () => refusals-- > 0 && 503;
  succeeded(await t.subject(DESTROY));

  same([alive(t), server.count()], [[], 0], "alive and in state");
  assert.ok(
    server.writes.every((write) => write.locked),
    "state was written without the lock",
  );
  assert.ok(!server.lock, "the state is still locked");
  const later = JSON.parse(server.state);
  assert.ok(later.lineage === earlier.lineage && later.serial > earlier.serial, "lineage or serial is wrong");
}
