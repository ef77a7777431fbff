// The database ends the connection of a running apply, as a failover or an idle limit does, and takes new ones at once.
// Nobody else takes the lock or writes. The run may stop, but what it made must reach the backend.
import { APPLY, alive, start } from "../../lib/local.mjs";
import { assertSaved, gate } from "../../lib/runners.mjs";
import { startStateDatabase } from "../../lib/state-database.mjs";

export default async function (t) {
  const sql = await startStateDatabase(t);
  await t.builder(["init"]);
  const { reached, open } = gate(t);
  const run = start(t.subject, APPLY, { own: ["-retry-for=10s"] });
  await run.until(() => reached() && alive(t).length === 3, "the objects were made");
  await sql(
    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()",
  );
  open();
  await run.result;

  assertSaved(t, await sql("SELECT data FROM terraform_remote_state.states"));
}
