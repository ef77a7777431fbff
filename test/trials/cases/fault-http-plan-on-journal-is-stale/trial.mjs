// After a kill, a plan is saved on top of the journal. Another runner then writes state once. The plan is stale,
// whatever the serials say, and applying it must not take the other runner's object out of state.
import assert from "node:assert/strict";
import { APPLY, killRun, start, alive } from "../../lib/local.mjs";
import { startStateServer } from "../../lib/state-server.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { elsewhere, gate } from "../../lib/runners.mjs";

export default async function (t) {
  const server = await startStateServer(t);
  await t.builder(["init"]);
  await t.builder([...APPLY, "-target=local_file.first[0]"]);
  const { reached, open } = gate(t);
  const atFirst = alive(t).length;
  server.refuse = () => alive(t).length > atFirst && 503;
  const run = start(t.subject, APPLY);
  await run.until(reached, "the files were made");
  await killRun(run);
  Object.assign(server, { refuse: () => undefined, lock: undefined });
  open();
  succeeded(await t.subject(["plan", "-out=next.plan"]));
  await t.builder(["init"], elsewhere(t));
  await t.builder([...APPLY, "-var=extra=1", "-target=local_file.extra"], elsewhere(t));

  const { code } = await t.subject(["apply", "next.plan"]);

  assert.ok(
    server.state.includes("world/extra"),
    `the other runner's object is alive and no longer in state; exit code ${code}`,
  );
}
