// An apply is killed, and a stock engine changes state before the next run. The journal is then the only record of
// the objects that it made. `leaks` finds them alive and puts them back, and a destroy removes them.
import { APPLY, DESTROY, alive, killRun, same, start } from "../../lib/local.mjs";
import { startStateServer } from "../../lib/state-server.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { gate } from "../../lib/runners.mjs";

export default async function (t) {
  const server = await startStateServer(t);
  await t.builder(["init"]);
  await t.builder([...APPLY, "-target=local_file.first[0]"]);
  const atFirst = alive(t).length;
  server.refuse = () => alive(t).length > atFirst && 503;
  const run = start(t.subject, APPLY);
  await run.until(gate(t).reached, "the files were made");
  await killRun(run);
  Object.assign(server, { refuse: () => undefined, lock: undefined });
  await t.builder([...APPLY, "-var=extra=1", "-target=local_file.extra"]);

  same(
    (await t.subject(["leaks", "-detailed-exitcode"])).code,
    2,
    "exit code of leaks with two live objects outside state",
  );
  succeeded(await t.subject(["leaks", "-restore", "-auto-approve"]));
  succeeded(await t.subject(DESTROY));
  same(alive(t), [], "alive after the destroy");
}
