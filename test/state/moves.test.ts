import { expect, test } from "vitest";
import { formatInstance } from "../../src/addresses/instance.js";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { applyMoves, validateMoves } from "../../src/prior/moves/moves.js";
import { keysOf, object, scratch, stateOf, stateText, textOf } from "./support.js";

/** `T.` stands for `terraform_data.`. */
const full = (text: string) => text.replaceAll("T.", "terraform_data.");
const moved = (from: string, to: string) => full(`moved {\n from = ${from}\n to = ${to}\n}\n`);
const resource = (name: string, inside = "") => `resource "terraform_data" "${name}" {\n${inside}\n}\n`;
const call = (name: string, inside = "") => `module "${name}" {\n source = "./child"\n${inside}\n}\n`;

function move(root: string, child: string, ...objects: Parameters<typeof stateOf>) {
  const stack = scratch({ "main.tf": root, "child/main.tf": child, "terraform.tfstate": stateText(...objects) });
  const diagnostics = new Diagnostics();
  const tree = stack.stack().config.root;
  return { ...applyMoves(tree, stateOf(...objects), diagnostics), stack, tree, diagnostics };
}

test.each([
  [
    "resources",
    [
      moved("T.b", "T.c") + moved("T.a", "T.b") + resource("c", "count = 2"),
      moved("T.d[0]", 'T.d["x"]') + resource("d", 'for_each = toset(["x"])'),
      resource("gains", "count = 1") + resource("loses") + resource("enabled", "lifecycle {\n enabled = true\n}"),
      moved("T.named", "T.counted") + resource("counted", "count = 1"),
      moved("T.blocked", "T.taken") + resource("taken"),
      resource("both", "count = 1"),
    ].join(""),
    "",
    "T.a[0] T.a[1] T.d[0] T.d[1] T.gains T.loses[0] T.loses[1] T.enabled[0] T.named T.blocked T.taken T.both T.both[0]",
  ],
  [
    "modules",
    [
      moved("module.old", "module.new") + call("new", "count = 2"),
      moved("module.single", 'module.single["k"]') + call("single", 'for_each = toset(["k"])'),
      moved("T.outside", "module.plain.T.a") + call("plain"),
      moved("module.gone.T.b", "T.out") + resource("out"),
    ].join(""),
    moved("T.a", "T.b") + resource("b"),
    "module.old[0].T.a module.old[1].T.b module.single.T.a T.outside module.gone.T.b module.gone.T.stays",
  ],
  [
    "implied in modules",
    call("gains", "count = 1") + call("loses"),
    resource("r", "count = 1"),
    "module.gains.T.r module.loses[0].T.r[0]",
  ],
])("objects move as in OpenTofu: %s", async (_name, root, child, addresses) => {
  const { stack, state, previous } = move(root, child, ...full(addresses).split(" "));
  await stack.tofu("init");
  await stack.tofu("plan", "-out=plan");
  const changes = JSON.parse(await stack.tofu("show", "-json", "plan")).resource_changes as {
    address: string;
    previous_address?: string;
    change: { before: unknown };
  }[];
  const expected = changes.filter(({ change }) => change.before).map((one) => [one.address, one.previous_address]);
  const actual = keysOf(state).map((key) => [key, previous.has(key) ? formatInstance(previous.get(key)!) : undefined]);
  expect(Object.fromEntries(actual)).toEqual(Object.fromEntries(expected));
});

test("deposed objects and recorded dependencies follow a move", () => {
  const dependant = object("x.user", { dependencies: ["x.a", "x.other"] });
  const { state } = move(moved("x.a", "y.b"), "", "x.a", object("x.a", { deposed: "00000001" }), dependant);
  expect(keysOf(state)).toEqual(["x.user", "y.b", "y.b (deposed object 00000001)"]);
  expect(state.objects.get("x.user")?.dependencies).toEqual(["x.other", "y.b"]);
});

test("a long chain needs no recursion", () => {
  const chain = Array.from({ length: 5000 }, (_, index) => moved(`x.n${index}`, `x.n${index + 1}`));
  expect(keysOf(move(chain.reverse().join(""), "", "x.n0").state)).toEqual(["x.n5000"]);
});

test.each([
  [moved("x.a", "x.b") + moved("x.b", "x.a"), "Cyclic dependency"],
  [moved("x.a", "x.b") + moved("x.a", "x.c"), "Ambiguous"],
  [moved("x.a", "x.c") + moved("x.b", "x.c"), "Ambiguous"],
  [moved("x.a", "module.m.x.b") + call("m"), "Ambiguous"],
  [moved("x.a", "x.a"), "Redundant"],
  [moved("x.a", "x.taken"), "x.a could not move to x.taken"],
])("moves that cannot be made are reported, and move nothing: %#", (config, message) => {
  const { diagnostics, state } = move(config, moved("x.c", "x.b"), "x.a", "x.taken");
  expect(textOf(diagnostics.all)).toContain(message);
  expect(keysOf(state)).toEqual(["x.a", "x.taken"]);
});

test.each([
  [moved("T.a", "T.b") + resource("a", "count = 0"), [], true],
  [moved("T.a[1]", "T.b") + resource("a", "count = 2"), ["T.a[0]", "T.a[1]"], true],
  [moved("T.a[1]", "T.b") + resource("a", "count = 1"), ["T.a[0]"], false],
  [moved("T.a", "T.a[0]") + resource("a", "count = 1"), ["T.a[0]"], false],
  [moved("module.m[0]", "module.n") + call("m", "count = 1"), ["module.m[0].T.r"], true],
])("a source that is still declared is an error: %#", (config, declared, isError) => {
  const { tree, diagnostics } = move(config, "");
  validateMoves(
    tree,
    declared.map((name) => object(full(name)).address),
    diagnostics,
  );
  expect(textOf(diagnostics.all).includes("Moved object still exists")).toBe(isError);
});
