import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { scratchStacks } from "../cli/support.js";

const makeStack = scratchStacks();
const SECRET = "correct-horse-battery";

const MAIN = `variable "size" {
  default = "small"
}
variable "password" {
  default   = "${SECRET}"
  sensitive = true
}
resource "terraform_data" "network" {
  triggers_replace = [var.size, var.password]
}
resource "terraform_data" "database" {
  input = terraform_data.network.id
}
resource "terraform_data" "server" {
  count      = 2
  depends_on = [terraform_data.database]
}
resource "terraform_data" "alone" {}
`;

function built(main = MAIN) {
  const stack = makeStack({ "main.tf": main });
  expect(stack.rewild(["apply", "-auto-approve"]).code).toBe(0);
  return stack;
}

const labels = (json: string) => JSON.parse(json).nodes.map(({ label }) => label);

describe("on one stack", () => {
  let stack: ReturnType<typeof built>;
  beforeAll(() => {
    stack = built();
    expect(stack.rewild(["plan", "-var=size=large", "-out=bigger", "-report=plan.html"]).code).toBe(0);
  });

  test("why explains the destroy, with a reason and a source line for each hop", () => {
    const { out } = stack.rewild(["why", "terraform_data.database"]);
    expect(out).toMatch(
      /waits for:\n {2}delete terraform_data\.server\[0\]\n.*state records.*\n.*main\.tf:16: depends_on/,
    );
    expect(out).toMatch(
      /holds up:\n {2}delete terraform_data\.network\n.*state records.*\n.*main\.tf:12: input.*\n.*input holds its id\n$/,
    );
  });

  test("why explains a saved plan, as JSON", () => {
    const { out } = stack.rewild(["why", "-json", "terraform_data.network", "bigger"]);
    const update = {
      next: { kind: "update" },
      reasons: [{ kind: "needs-value", source: { file: "main.tf", line: 12 } }],
    };
    expect(JSON.parse(out).objects).toMatchObject([
      {
        action: "delete-then-create",
        because: ["because triggers_replace cannot be changed in place"],
        held_by: [{ address: "terraform_data.database", attribute: "input" }],
        steps: [
          { kind: "delete", waits_for: [] },
          { kind: "create", holds_up: [update] },
        ],
      },
    ]);
  });

  test("graph is cut down to an address", () => {
    const { out } = stack.rewild(["graph", "-json", "-address=terraform_data.server[1]"]);
    const steps = ["database", "network", "server[1]"].map((name) => `delete terraform_data.${name}`);
    expect(labels(out)).toEqual([...steps, "all of terraform_data.server"]);
  });

  test("a plan's report is private, and holds no values", () => {
    const path = join(stack.dir, "plan.html");
    const page = readFileSync(path, "utf8");
    expect(page).toContain('"address":"terraform_data.network"');
    expect(page).not.toMatch(new RegExp(`${SECRET}|"large"`));
    expect(statSync(path).mode & 0o077).toBe(0);
  });

  test.each([
    [["why", "terraform_data.databse"], /Did you mean "terraform_data\.database"/],
    [["why", "terraform_data.alone", "terraform.tfstate"], /Not a saved plan/],
    [["graph", "-json", "-format=dot"], /not both/],
    [["graph", "-cycle=1"], /There are no cycles/],
    [["destroy", "-auto-approve", "-report=terraform.tfstate"], /ends in \.html/],
    [["destroy", "-auto-approve", "-report=missing/report.html"], /Cannot write the report/],
  ])("%j is refused", (args, message) => {
    expect(stack.rewild(args)).toEqual({ code: 1, out: "", err: expect.stringMatching(message) });
  });
});

test("graph draws a loop in state, with the edge that was dropped", () => {
  const stack = built();
  const state = JSON.parse(readFileSync(join(stack.dir, "terraform.tfstate"), "utf8"));
  state.resources.find(({ name }) => name === "network").instances[0].dependencies = ["terraform_data.database"];
  stack.write("terraform.tfstate", JSON.stringify(state));
  stack.write("main.tf", "");
  const { out } = stack.rewild(["graph", "-json", "-cycle=1"]);
  expect(labels(out)).toEqual(["delete terraform_data.database", "delete terraform_data.network"]);
  expect(JSON.parse(out).edges.map(({ dropped }) => dropped)).toEqual([false, true]);
});

test("graph draws a cycle of references", () => {
  const { out } = makeStack({ "main.tf": "locals {\n  a = local.b\n  b = local.a\n}\n" }).rewild(["graph", "-cycle=1"]);
  expect(out).toContain("local.a refers to local.b (main.tf:2)");
  expect(out).toContain("local.b refers to local.a (main.tf:3)");
});

test("a destroy that fails still writes its report", () => {
  const stack = built(`resource "terraform_data" "stuck" {
  provisioner "local-exec" {
    when    = destroy
    command = "exit 3"
  }
}`);
  expect(stack.rewild(["destroy", "-auto-approve", "-report=out.html"]).code).toBe(1);
  const path = join(stack.dir, "out.html");
  expect(readFileSync(path, "utf8")).toMatch(/"title":"Destroy incomplete".*"causes":\[\{"step":0/);
});

test("graph asks for a variable on standard error, so that its output stays a graph", () => {
  const stack = makeStack({
    "main.tf":
      'variable "proxied" {}\nprovider "tls" {\n  proxy { from_env = var.proxied }\n}\nresource "tls_private_key" "k" { algorithm = "ED25519" }',
  });
  stack.rewild(["init"]);
  stack.rewild(["apply", "-auto-approve", "-var=proxied=false"]);
  expect(stack.rewild(["graph"], { env: { TF_INPUT: "1" }, input: "false\n" })).toEqual({
    code: 0,
    out: expect.stringMatching(/^digraph/),
    err: expect.stringContaining("var.proxied"),
  });
});
