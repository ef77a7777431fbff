// A protection stops a destroy before its first delete. With -json, the run still has its one run_summary,
// which says that it failed, deleted nothing and left both objects.
import { build, refuses } from "../../lib/disk.mjs";
import { DESTROY, same } from "../../lib/local.mjs";
import { events } from "../../lib/events.mjs";

export default async function (t) {
  await build(t);

  const result = await refuses(t, [...DESTROY, "-json"]);

  const summaries = events(result).filter(({ type }) => type === "run_summary");
  same(
    summaries.map(({ run: { ok, deleted, left } }) => ({ ok, deleted, left })),
    [{ ok: false, deleted: 0, left: 2 }],
    "run_summary events",
  );
}
