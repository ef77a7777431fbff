// init fetches a git module at its ref and subfolder, with the sibling that it calls. Both engines can use it, and a changed ref is fetched anew.
import { execFileSync } from "node:child_process";
import { APPLY, alive, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const repo = t.path("../repo");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=trial", "-c", "user.email=trial@site.example", ...args], {
      cwd: repo,
      env: t.env,
      stdio: "pipe",
    });
  t.write("../repo/modules/site/main.tf", 'module "page" {\n  source = "../page"\n}\n');
  git("init");
  const commits = ["v1", "v2", "v3"].map((tag) => {
    t.write(
      "../repo/modules/page/main.tf",
      `resource "local_file" "this" {\n  filename = "world/${tag}"\n  content  = "x"\n}\n`,
    );
    git("add", ".");
    git("commit", "-m", tag);
    git("tag", tag);
    return String(git("rev-parse", "HEAD")).trim();
  });
  const use = (ref) =>
    t.write("main.tf", `module "site" {\n  source = "git::file://${repo}//modules/site?ref=${ref}"\n}\n`);

  use("v1");
  succeeded(await t.subject(["init"]));
  succeeded(await t.builder(APPLY, { mayFail: true }));
  same(alive(t), ["v1"], "alive at a tag");

  use(commits[1]);
  succeeded(await t.subject(["init"]));
  succeeded(await t.subject(APPLY));
  same(alive(t), ["v2"], "alive at a commit");

  use("no-such-ref");
  refused(await t.subject(["init"]), "a ref that does not exist");
}
