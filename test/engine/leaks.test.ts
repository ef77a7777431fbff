import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPLY, build, DESTROY, file, worlds } from "./support.js";

const world = worlds();

const statuses = ({ out }: { out: string }) =>
  Object.fromEntries(JSON.parse(out).objects.map(({ address, status }) => [address, status]));

test("what a stock engine forgot is found in its backup, put back, and then destroyed", () => {
  // Equal contents give equal ids, so neither a move nor an equal id may hide a leak.
  const stack = world({
    "main.tf": `${file("lost") + file("deleted") + file("moved") + file("stays")}resource "terraform_data" "note" {}\n`,
  });
  stack.tofu(["init"]);
  stack.tofu(APPLY);
  stack.tofu(["state", "rm", "local_file.lost", "local_file.deleted", "terraform_data.note"]);
  rmSync(join(stack.dir, "world/deleted"));

  expect(statuses(stack.expect(2, ["leaks", "-json", "-detailed-exitcode"]))).toEqual({
    "local_file.lost": "alive",
    "local_file.deleted": "gone",
  });
  stack.expect(1, ["leaks", "-restore"], { input: "no\n" });
  expect(stack.inState()).toEqual(["moved", "stays"]);

  stack.expect(0, ["state", "mv", "local_file.moved", "local_file.elsewhere"]);
  expect(stack.expect(0, ["leaks", "-restore"], { input: "yes\n" }).out).toContain("Put 1 object back");
  expect(stack.inState()).toEqual(["elsewhere", "lost", "stays"]);
  stack.expect(0, DESTROY);
  expect(stack.alive()).toEqual([]);
  expect(stack.expect(0, ["leaks", "-detailed-exitcode"]).out).toContain("0 alive");
});

test("an object that a removed block let go comes back only when it is named", () => {
  const stack = build(world({ "main.tf": file("given") }));
  stack.write("main.tf", "removed {\n from = local_file.given\n lifecycle { destroy = false }\n}\n");
  stack.expect(0, APPLY);

  expect(stack.expect(0, ["leaks", "-restore", "-auto-approve"]).out).toContain("let go on purpose");
  expect(stack.inState()).toEqual([]);
  stack.expect(0, ["leaks", "-restore", "-auto-approve", "-target=local_file.given"]);
  expect(stack.inState()).toEqual(["given"]);
});

test("an object whose address is taken stays out of state, and so stays alive", () => {
  const stack = build(world({ "main.tf": file("site", '"one"') }));
  stack.write("earlier.json", stack.read("terraform.tfstate"));
  stack.expect(0, ["state", "rm", "local_file.site"]);
  stack.write("main.tf", file("site", '"two"').replace("world/site", "world/next"));
  stack.expect(0, APPLY);

  expect(stack.expect(1, ["leaks", "missing.json"]).err).toContain("missing.json");
  stack.expect(1, ["leaks", "-restore", "-auto-approve", "-target=local_file.site", "earlier.json"]);
  stack.expect(0, APPLY);
  expect(stack.alive()).toEqual(["next", "site"]);
});
