import { join } from "node:path";
import { expect, test } from "vitest";
import { APPLY, DESTROY, worlds } from "../engine/support.js";
import { rewild } from "../support/tools.js";
import { logged, reads } from "./support.js";

const world = worlds();

const ESTATE = {
  "network/main.tf": `module "tags" { source = "../parts/tags" }\n${logged("network", "module.tags.owner")}`,
  "app/main.tf": reads("network") + logged("app", "data.terraform_remote_state.network.outputs.id"),
  "docs/main.tf": `variable "peer" { default = "none" }\n${logged("docs", "var.peer")}`,
  "parts/tags/main.tf": 'output "owner" { value = "team" }\n',
  "modules/unused/main.tf": 'resource "terraform_data" "never" {}\n',
};

const waves = (estate: ReturnType<typeof world>) => JSON.parse(estate.expect(0, ["stacks", "-json"]).out).waves;
const log = (estate: ReturnType<typeof world>) => estate.read("log").trim().split("\n");

test("an estate is built from nothing with one question, and a failure holds back only what it needs", () => {
  const estate = world(ESTATE);
  expect(estate.expect(0, ["init", "-all"]).out).toContain("Initialized 3 stacks.");
  expect(waves(estate)).toEqual([["app", "docs"], ["network"]]);
  expect(estate.expect(2, ["plan", "-all", "-detailed-exitcode"]).out).toMatch(/=== app ===[^]*known after apply/);

  const { out } = estate.expect(0, ["apply", "-all", "-var=peer=nobody"], { input: "yes\n" });
  expect(out.match(/Enter a value/g)).toHaveLength(1);
  expect(log(estate).filter((line) => line !== "+docs")).toEqual(["+network", "+app"]);
  expect(estate.read("app/terraform.tfstate")).toContain(
    JSON.parse(estate.read("network/terraform.tfstate")).outputs.id.value,
  );
  estate.expect(0, ["plan", "-all", "-detailed-exitcode", "-var=peer=nobody"]);

  estate.write("stuck-app", "");
  const env = { GITHUB_STEP_SUMMARY: join(estate.dir, "summary.md"), TF_LOG: "info", TF_LOG_PATH: "run.log" };
  const failed = estate.expect(1, [...DESTROY, "-all", "-report=all.html"], { env });
  expect(failed.out).toMatch(/network +not touched, because app failed: 1 left\n$/);
  expect(failed.err).toMatch(/=== app ===[^]*Could not delete terraform_data\.app/);
  expect(failed.err).toMatch(
    /rewild destroy -auto-approve -all -report=all.html\n\nDestroy incomplete.\nObjects: 1 deleted, 0 already gone, 2 left.\n$/,
  );
  expect(log(estate).slice(3)).toEqual(["-docs"]);
  expect(estate.read("summary.md")).toMatch(
    /^## rewild destroy\n\nDestroy incomplete[^]*\| network \| not touched[^]*\| \\\[app\\\] terraform\\_data.app \| delete/,
  );
  expect(estate.read("run.log")).toContain("step-failed: [app] terraform_data.app");
  expect(estate.read("all.html")).toMatch(/"address":"\[network\] terraform_data.network"[^}]*"status":"held"/);

  estate.run("rm", ["stuck-app"]);
  const events = estate
    .expect(0, [...DESTROY, "-all", "-json"])
    .out.trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const stacksOf = (wanted: string) => events.filter(({ type }) => type === wanted).map(({ stack }) => stack);
  expect(log(estate).slice(4)).toEqual(["-app", "-network"]);
  expect(stacksOf("planned_change").sort()).toEqual(["app", "network"]);
  expect(stacksOf("stack_summary")).toEqual(["app", "docs", "network"]);
  expect(events.at(-1)).toMatchObject({ type: "stacks_summary", run: { ok: true, deleted: 2, left: 0 } });
});

test("what is in doubt is said before the question, with each stack's workspace", () => {
  const estate = world({ "a/main.tf": logged("a", "1"), "b/main.tf": reads("a").replace('"local"', "uuid()") });
  estate.expect(0, ["-chdir=a", "workspace", "new", "live"]);
  estate.expect(0, ["-chdir=a", ...APPLY]);
  const { out } = estate.run("sh", ["-c", '"$0" "$1" destroy -all 2>&1', process.execPath, rewild]);
  expect(out).toMatch(/a \(workspace live\) +Plan[^]*order may be incomplete[^]*Enter a value[^]*Destroy cancelled/);
});

test("a plain destroy above the stacks says that it found nothing", () => {
  const estate = world(ESTATE);
  expect(estate.expect(0, DESTROY).err).toContain("rewild destroy -all");
  expect(waves(estate).flat()).not.toContain(".");
});
