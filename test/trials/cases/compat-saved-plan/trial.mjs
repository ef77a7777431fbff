// A saved plan is private, holds its variables and config, applies once, and is refused when the state has moved on.
import { statSync } from "node:fs";
import { APPLY, alive, build, read, refused, same, subjectIs } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  await build(t, "-var=name=first");
  const config = read(t, "main.tf");

  succeeded(await t.subject(["plan", "-out=second.plan", "-var=name=second"]));
  same(alive(t), ["first"], "alive after a plan");
  // The stock engines make no promise of this.
  if (!(await subjectIs(t, "tofu", "terraform")))
    same(statSync(t.path("second.plan")).mode & 0o077, 0, "plan's mode bits for others");
  t.write("main.tf", config.replace("as planned", "edited later"));
  succeeded(await t.subject(["apply", "second.plan"]));
  same(alive(t), ["second"], "alive after the saved plan");
  same(read(t, "world/second").endsWith("as planned"), true, "whether the planned config was used");
  refused(await t.subject(["apply", "second.plan"]), "the same plan again");

  succeeded(await t.subject(["plan", "-destroy", "-out=down.plan", "-var=name=second"]));
  await t.builder([...APPLY, "-var=name=third"]);
  const state = read(t, "terraform.tfstate");
  refused(await t.subject(["apply", "down.plan"]), "a stale plan");
  same(alive(t), ["third"], "alive after a stale plan");
  same(read(t, "terraform.tfstate") === state, true, "whether the state is unchanged");
}
