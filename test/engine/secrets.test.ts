import { expect, test } from "vitest";
import { Redactor } from "../../src/secrets/redactor.js";
import { APPLY, DESTROY, worlds } from "./support.js";

const world = worlds();

test.each([
  ["as it is", ["p@ss w/rd"], "no p@ss w/rd!", "no (sensitive value)!"],
  ["in a URL", ["p@ss w/rd"], "/x?p=p%40ss+w%2Frd&q", "/x?p=(sensitive value)&q"],
  ["quoted", ['say "hi"\n'], 'got "say \\"hi\\"\\n"', 'got "(sensitive value)"'],
  ["in base64", ["hunter22"], "Basic aHVudGVyMjI=", "Basic (sensitive value)"],
  [
    "one line of many",
    ["-----BEGIN KEY-----\nMIIEvQIBADANBgkq\n"],
    "bad line MIIEvQIBADANBgkq",
    "bad line (sensitive value)",
  ],
  ["overlapping another", ["abcdefgh", "efghijkl"], "<abcdefghijkl>", "<(sensitive value)>"],
  ["short, as a word only", ["on"], "connection is on", "connection is (sensitive value)"],
])("a secret is taken out %s", (_name, secrets, text, expected) => {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.add(secret);
  expect(redactor.text(text)).toBe(expected);
});

test("a secret that a provider copies into an id, or logs, is shown nowhere", () => {
  const stack = world({
    "main.tf": `
      variable "until" { sensitive = true }
      resource "time_static" "until" { rfc3339 = var.until }`,
  });
  const secret = "2031-07-19T03:14:15Z";
  const env = { TF_VAR_until: secret, TF_LOG: "trace" };
  stack.expect(0, ["init"]);
  const runs = [APPLY, ["show"], ["plan", "-destroy", "-json"], DESTROY].map((args) => stack.expect(0, args, { env }));
  expect(runs[0].err).toMatch(/\[TRACE\] provider-log: .*tf_rpc="ApplyResourceChange"/);
  for (const { out, err } of runs) expect(out + err).not.toContain(secret);
});

test("a secret in a failed destroy reaches no error, event, report, summary or explanation", () => {
  const secret = "correct-horse-battery";
  const stack = world({
    "main.tf": `
      variable "password" { sensitive = true }
      resource "terraform_data" "database" { input = var.password }
      resource "terraform_data" "user" {
        depends_on = [terraform_data.database]
        provisioner "local-exec" {
          when    = destroy
          command = "cat seen; false"
        }
      }`,
    "terraform.tfvars": `password = "${secret}"\n`,
    seen: `refused ${secret}\n`,
  });
  stack.tofu(["init"]);
  stack.tofu(APPLY);
  stack.write("terraform.tfvars", `password = "${secret}" oops\n`);
  const env = { GITHUB_STEP_SUMMARY: "summary.md" };
  const runs = [
    stack.expect(1, [...DESTROY, "-report=report.html"], { env }),
    stack.expect(1, [...DESTROY, "-json"]),
    stack.expect(0, ["why", "terraform_data.database"]),
  ];
  expect(runs[0].out + runs[0].err).toContain("refused (sensitive value)");
  const shown = [...runs.map(({ out, err }) => out + err), stack.read("report.html"), stack.read("summary.md")];
  expect(shown.flatMap((text) => text.split("\n")).filter((line) => line.includes(secret))).toEqual([]);
});
