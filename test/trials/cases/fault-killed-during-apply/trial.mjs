// After kill -9 in the middle of an apply, a destroy removes every object that was finished, and names the create that was under way.
import assert from "node:assert/strict";
import { APPLY, DESTROY, alive, crashed, hangingCreate, killRun, same, start } from "../../lib/local.mjs";

export default async function (t) {
  await t.builder(["init"]);
  const create = hangingCreate(t, "world/pending");
  const run = start(t.subject, APPLY);
  await run.until(create.begun, "the last create began");
  await killRun(run);
  create.land();

  const result = await t.subject(DESTROY);

  assert.ok(!crashed(result), "the next run crashed");
  same(
    alive(t).filter((name) => name !== "pending"),
    [],
    "finished before the kill and still alive",
  );
  assert.ok(result.output.includes("local_file.pending"), "the create that was under way is not named");
}
