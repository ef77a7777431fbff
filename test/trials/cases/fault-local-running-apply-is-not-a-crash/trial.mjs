// `state list` in a second terminal does not take a running apply for one that died: it does not tell the user to
// import or delete the object that is being made.
import assert from "node:assert/strict";
import { APPLY, alive, hangingCreate, killRun, start } from "../../lib/local.mjs";

export default async function (t) {
  await t.builder(["init"]);
  const create = hangingCreate(t, "world/pending");
  const run = start(t.subject, APPLY);
  await run.until(create.begun, "the create began");
  await run.until(() => alive(t).includes("finished"), "the other create ended");

  const { output } = await t.subject(["state", "list"]);
  await killRun(run);

  assert.ok(
    !/interrupted|import or delete/i.test(output),
    `a running apply is reported as dead: ${output.replace(/\s+/g, " ")}`,
  );
}
