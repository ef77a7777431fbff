// The functions of rewild/commands check their options, as plan, apply and destroy do. With a misspelt option, or one of
// the wrong type, they give ok: false, name the option and change nothing. The option spelt rightly still works.
import assert from "node:assert/strict";
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { addresses, build, read, same } from "../../lib/local.mjs";
import { programOf } from "../../lib/shell.mjs";

export default async function (t) {
  const manifest = join(realpathSync((await programOf(t.subject)).at(-1)), "../../package.json");
  assert.ok(existsSync(manifest), "the program is not part of a package");
  const commands = await import(pathToFileURL(createRequire(manifest).resolve("rewild/commands")));
  await build(t);
  const state = read(t, "terraform.tfstate");
  const stack = { dir: t.dir, env: t.env };

  const complaints = [];
  async function refuses(name, options, mistake) {
    const { ok, diagnostics } = await commands[name]({ ...stack, ...options, ...mistake });
    const [option] = Object.keys(mistake);
    if (read(t, "terraform.tfstate") !== state) complaints.push(`${name} with ${option} changed state`);
    else if (ok || !JSON.stringify(diagnostics).includes(option)) complaints.push(`${name} let ${option} pass`);
    t.write("terraform.tfstate", state);
  }
  await refuses("removeState", { addresses: ["terraform_data.database"] }, { dryrun: true });
  await refuses("removeState", { addresses: ["terraform_data.database"] }, { dryRun: "false" });
  await refuses("moveState", { from: "terraform_data.cache", to: "terraform_data.other" }, { dry_run: true });
  await refuses("taint", { address: "terraform_data.database" }, { workSpace: "preview" });
  await refuses("applyAll", { mode: "destroy" }, { target: ["terraform_data.cache"] });
  assert.ok(complaints.length === 0, complaints.join("; "));

  assert.ok(
    (await commands.removeState({ ...stack, addresses: ["terraform_data.database"], dryRun: true })).ok,
    "dryRun is refused",
  );
  same(addresses(t), ["terraform_data.cache", "terraform_data.database"], "in state after a dry run");
}
