// A state in a versioned bucket was overwritten with an empty one, twice, and rewild has never run here. `leaks` finds the live
// objects in the bucket's versions of that key, and of no key that only begins the same. -restore brings them back for a destroy.
import { startAws } from "../../lib/aws.mjs";
import { APPLY, DESTROY, alive, build, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";
import { exited } from "../../lib/leftovers.mjs";
import { makeStateBucket } from "../../lib/s3-states.mjs";

const KEY = "team/app.tfstate";

export default async function (t) {
  const bucket = await makeStateBucket(await startAws(t), { versioned: true });
  await t.builder(["init", `-backend-config=key=${KEY}.staging`]);
  await t.builder([...APPLY, '-var=names=["yew"]']);
  t.remove(".terraform");
  await build(t);
  const state = JSON.parse(await bucket.get(KEY));
  for (const step of [1, 2])
    await bucket.put(KEY, JSON.stringify({ ...state, serial: state.serial + step, resources: [] }));
  t.remove("world/oak");

  const { stdout } = exited(await t.subject(["leaks"], { own: ["-json", "-detailed-exitcode"] }), 2, "leaks");
  const found = JSON.parse(stdout)
    .objects.filter(({ status }) => status === "alive")
    .map(({ address }) => address);
  same(found.sort(), ['local_file.tree["ash"]', 'local_file.tree["elm"]'], "found alive");
  same([alive(t), await bucket.objects(KEY)], [["ash", "elm", "yew"], []], "alive and in state after leaks");

  succeeded(await t.subject(["leaks"], { own: ["-restore", "-auto-approve"] }));
  succeeded(await t.subject(DESTROY));
  same(alive(t), ["yew"], "alive after the restore and a destroy");
}
