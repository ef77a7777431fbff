import { describe, expect, test } from "vitest";
import { parseInstanceAddress } from "../../src/lang/parse-address.js";
import { isStep } from "../../src/order/graph.js";
import { describeDropped, orderSteps } from "../../src/order/steps.js";
import { UNKNOWN, chains, idOf, nameOf, orderOf, planOf, type Stack } from "./plans.js";

type Case = [name: string, stack: Stack, order: string[], dropped?: string[]];

function check(_name: string, stack: Stack, order: string[], dropped: string[] = []) {
  const graph = orderSteps(planOf(stack));
  expect(orderOf(graph)).toEqual(chains(...order));
  expect(graph.dropped.map(({ first, next }) => `${nameOf(graph, first)} < ${nameOf(graph, next)}`)).toEqual(dropped);
  expect(describeDropped(graph)).toHaveLength(Math.min(1, dropped.length));
}

const OLD_FIRST = "delete-then-create";
const NEW_FIRST = "create-then-delete";
const on = (...names: string[]) => ({ needs: names, recorded: names });
const many = (count: number, entry: (index: number) => [string, Stack[string]]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index)));

describe("the order of the stock engines", () => {
  test.each<Case>([
    [
      "creates",
      { a: { action: "create" }, b: { action: "create", needs: ["a"] }, c: { action: "create", needs: ["a", "b"] } },
      ["create a < create b < create c"],
    ],
    [
      "updates",
      { a: { action: "create" }, b: { action: "update", needs: ["a"] }, c: { action: "update", ...on("a", "b") } },
      ["create a < update b < update c"],
    ],
    ["deletes", { a: {}, b: { recorded: ["a"] }, c: { recorded: ["a", "b"] } }, ["delete c < delete b < delete a"]],
    [
      "both replaced",
      { a: { action: OLD_FIRST }, b: { action: OLD_FIRST, ...on("a") } },
      ["delete b < delete a < create a < create b"],
    ],
    [
      "the dependency replaced",
      { a: { action: OLD_FIRST }, b: { action: "update", ...on("a") } },
      ["delete a < create a < update b"],
    ],
    ["the dependant removed", { a: { action: "update" }, b: { recorded: ["a"] } }, ["delete b < update a"]],
    ["the dependency removed", { a: {}, b: { action: "update", recorded: ["a"] } }, ["delete a < update b"]],
    [
      "both replaced, the dependency new-first",
      { a: { action: NEW_FIRST }, b: { action: OLD_FIRST, ...on("a") } },
      ["delete b < create a < create b < delete a"],
    ],
    [
      "the dependency replaced new-first",
      { a: { action: NEW_FIRST }, b: { action: "update", ...on("a") } },
      ["create a < update b < delete a"],
    ],
    [
      "a create_before_destroy dependency removed",
      { a: { cbd: true }, b: { action: "update", recorded: ["a"] } },
      ["update b < delete a"],
    ],
    [
      "both replaced new-first",
      { a: { action: NEW_FIRST }, b: { action: NEW_FIRST, ...on("a") } },
      ["create a < create b < delete b < delete a"],
    ],
    [
      "a create_before_destroy dependant removed",
      { a: { action: "update" }, b: { cbd: true, recorded: ["a"] } },
      ["update a < delete b"],
    ],
    [
      "create_before_destroy on an update",
      { a: {}, b: { action: "update", cbd: true, recorded: ["a"] } },
      ["update b < delete a"],
    ],
    [
      "a deposed object",
      { a: { action: "update" }, "a#00aa": {}, b: { action: "update", ...on("a") } },
      ["update a < update b < delete a (deposed object 00aa)"],
    ],
    [
      "a read",
      {
        a: { action: "update" },
        "data.thing.b": { action: "read", needs: ["a"] },
        c: { action: "create", needs: ["a", "data.thing.b"] },
      },
      ["update a < read data.b < create c"],
    ],
    ["a forget takes no edge", { a: { action: "forget" }, b: { recorded: ["a"] } }, []],
    [
      "through an object that stays",
      { a: {}, b: { action: "no-op", recorded: ["a"] }, c: { recorded: ["b"] } },
      ["delete c < delete a"],
    ],
    ["depends_on that state lacks", { a: {}, b: { dependsOn: ["a"] } }, ["delete b < delete a"]],
    [
      "a dependency recorded under its old name",
      { a: { change: { previousAddress: parseInstanceAddress("thing.old") } }, b: { recorded: ["old"] } },
      ["delete b < delete a"],
    ],
  ])("%s", check);
});

describe("modules", () => {
  const twice = (x: Stack[string], y: Stack[string]) => ({
    "module.m[0].t.x": x,
    "module.m[1].t.x": x,
    "module.m[0].t.y": y,
    "module.m[1].t.y": y,
  });
  test.each<Case>([
    [
      "a record stays in its instance",
      twice({}, { recorded: ["module.m.t.x"] }),
      [0, 1].map((i) => `delete module.m[${i}].t.y < delete module.m[${i}].t.x`),
    ],
    [
      "a need stays within its depth",
      twice({ action: "create" }, { action: "create", needs: ["module.m.t.x@1"] }),
      [0, 1].map((i) => `create module.m[${i}].t.x < create module.m[${i}].t.y`),
    ],
    [
      "a record from outside takes every instance",
      { "module.m[0].t.x": {}, "module.m[1].t.x": {}, a: { recorded: ["module.m.t.x"] } },
      [0, 1].map((i) => `delete a < delete module.m[${i}].t.x`),
    ],
  ])("%s", check);
});

describe("providers", () => {
  const inside = { needs: ["cluster"], providerNeeds: ["cluster"] };
  test.each<Case>([
    ["objects go before their cluster", { cluster: {}, pod: inside }, ["delete pod < delete cluster"]],
    ["and before its update", { cluster: { action: "update" }, pod: inside }, ["delete pod < update cluster"]],
    [
      "unless that closes a cycle",
      { cluster: { action: "update" }, pod: { ...inside, action: NEW_FIRST } },
      ["update cluster < create pod < delete pod"],
    ],
    [
      "a replaced cluster",
      { cluster: { action: OLD_FIRST }, pod: { ...inside, action: OLD_FIRST } },
      ["delete pod < delete cluster < create cluster < create pod"],
    ],
    [
      "a provider beats a record",
      { cluster: { recorded: ["pod"] }, pod: inside },
      ["delete pod < delete cluster"],
      ["delete cluster < delete pod"],
    ],
    [
      "what goes with its cluster",
      {
        cluster: { recorded: ["net"] },
        net: {},
        pod: { ...inside, recorded: ["cluster", "net"], change: { goesWith: ["thing.cluster"] } },
      },
      ["delete cluster < forget pod", "delete cluster < delete net"],
    ],
    [
      "a token that lives only in state outlasts that cluster, for a second run, and a real dependant does not",
      {
        cluster: {},
        nodes: { recorded: ["cluster"] },
        "random_password.token": { recorded: ["cluster", "nodes"], holds: ["cluster"] },
        "null_resource.drain": { recorded: ["cluster"], change: { provisioned: { create: false, destroy: true } } },
        pod: {
          providerNeeds: ["cluster", "nodes", "random_password.token", "null_resource.drain"],
          change: { goesWith: ["thing.cluster"] },
        },
      },
      [
        "delete nodes < delete cluster < forget pod < delete random_password.token",
        "delete null_resource.drain < delete cluster",
      ],
    ],
    [
      "and is made again",
      {
        cluster: { action: OLD_FIRST },
        pod: { ...inside, action: OLD_FIRST, change: { goesWith: ["thing.cluster"] } },
      },
      ["delete cluster < forget pod < create cluster < create pod"],
    ],
  ])("%s", check);

  test("a cycle of edges that never yield is an error, even inside a larger loop", () => {
    const stack = { a: { providerNeeds: ["b"] }, b: { providerNeeds: ["a"], recorded: ["a"] } };
    expect(() => orderSteps(planOf(stack))).toThrow(/Cycle.*delete thing\.a before delete thing\.b/s);
  });
});

describe("ids", () => {
  const role = "arn:aws:iam::123456789012:role/worker";
  const group = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network";
  test.each<Case>([
    ["a holder goes first", { ip: {}, nic: { holds: ["ip"] } }, ["delete nic < delete ip"]],
    [
      "however deep the id lies",
      { ip: {}, nic: { before: { rules: [{ to: { ip: idOf("ip") } }] } } },
      ["delete nic < delete ip"],
    ],
    [
      "a holder goes before an update of what it holds",
      { nic: { action: "update", after: { size: 2 } }, vm: { holds: ["nic"] } },
      ["delete vm < update nic"],
    ],
    ["a record beats a guess", { vm: { recorded: ["disk"] }, disk: { holds: ["vm"] } }, ["delete vm < delete disk"]],
    ["of two guesses one stays", { a: { holds: ["b"] }, b: { holds: ["a"] } }, ["delete a < delete b"]],
    ["part of a text is no match", { ip: {}, nic: { before: { note: `see ${idOf("ip")}` } } }, []],
    ["a word is no id", { a: { before: { id: "production" } }, b: { before: { stage: "production" } } }, []],
    ["nor is a number", { a: { before: { id: "1234567890" } }, b: { before: { size: "1234567890" } } }, []],
    ["a computed back-reference", { ip: { before: { attached_to: idOf("nic") } }, nic: {} }, []],
    [
      "a shared id",
      { a: { before: { id: "x/1234567" } }, b: { before: { id: "x/1234567" } }, c: { before: { to: "x/1234567" } } },
      [],
    ],
    [
      "an association that borrows an id",
      { net: {}, link: { before: { id: idOf("net"), net_id: idOf("net") } }, vm: { holds: ["net"] } },
      ["delete link < delete net", "delete vm < delete net"],
    ],
    [
      "Azure ignores case",
      {
        "azurerm_public_ip.a": { before: { id: `${group}/publicIPAddresses/a` } },
        nic: { before: { ip: `${group}/publicipaddresses/A` } },
      },
      ["delete nic < delete azurerm_public_ip.a"],
    ],
    [
      "an update lets go",
      { ip: {}, nic: { action: "update", holds: ["ip"], after: { holds: [] } } },
      ["update nic < delete ip"],
    ],
    [
      "also against the stock order",
      { ip: {}, nic: { action: "update", recorded: ["ip"], holds: ["ip"], after: { holds: [] } } },
      ["update nic < delete ip"],
    ],
    [
      "also to an unknown value",
      { ip: {}, nic: { action: "update", holds: ["ip"], after: { holds: UNKNOWN } } },
      ["update nic < delete ip"],
    ],
    [
      "also by way of a third",
      {
        group: { action: "update" },
        ip: { recorded: ["group"] },
        nic: { action: "update", ...on("group"), holds: ["ip"], after: { holds: [] } },
      },
      ["update group < update nic < delete ip"],
    ],
    [
      "but not before the value that it needs",
      { ip: { action: OLD_FIRST }, nic: { action: "update", ...on("ip"), holds: ["ip"], after: { holds: UNKNOWN } } },
      ["delete ip < create ip < update nic"],
    ],
    ["an update that keeps the id", { ip: {}, nic: { action: "update", holds: ["ip"], after: { size: 2 } } }, []],
    [
      "counted holders let go side by side",
      {
        ...many(3, (i) => [`ip[${i}]`, {}]),
        ...many(3, (i) => [
          `nic[${i}]`,
          { action: "update", recorded: ["ip"], holds: [`ip[${i}]`], after: { holds: [] } },
        ]),
      },
      [0, 1, 2].map((i) => `update nic[${i}] < delete ip[${i}]`),
    ],
    [
      "the stock order holds for the instances that are not let go",
      { "ip[0]": {}, "ip[1]": {}, nic: { action: "update", recorded: ["ip"], holds: ["ip[0]"], after: { holds: [] } } },
      ["delete ip[1] < update nic < delete ip[0]"],
    ],
    [
      "a role's policy outlasts its users",
      {
        "aws_iam_role.r": { before: { id: "worker", name: "worker", arn: role } },
        "aws_iam_role_policy.p": { recorded: ["aws_iam_role.r"], before: { id: "worker:logs", role: "worker" } },
        "aws_lambda_function.f": { before: { id: "f", role } },
      },
      ["delete aws_lambda_function.f < delete aws_iam_role_policy.p < delete aws_iam_role.r"],
    ],
  ])("%s", check);
});

describe("loops", () => {
  test.each<Case>([
    [
      "only the loop loses an edge",
      {
        net: {},
        role: { recorded: ["net", "policy"] },
        policy: { recorded: ["net", "role"] },
        app: { recorded: ["net", "policy", "role"] },
      },
      ["delete app < delete policy < delete role < delete net"],
      ["delete role < delete policy"],
    ],
    [
      "a reversed reference",
      { a: { action: OLD_FIRST, needs: ["b"] }, b: { action: OLD_FIRST, recorded: ["a"] } },
      ["delete b < delete a < create b < create a"],
    ],
    [
      "depends_on yields to state",
      { a: { dependsOn: ["b"] }, b: { recorded: ["a"] } },
      ["delete b < delete a"],
      ["delete a < delete b"],
    ],
    [
      "create_before_destroy that is no longer inherited",
      { image: { action: OLD_FIRST }, server: { cbd: true, recorded: ["image"] } },
      ["delete server < delete image < create image"],
      ["create image < delete server"],
    ],
    [
      "the other instances keep their order",
      { "a[0]": { recorded: ["b"] }, "a[1]": { recorded: ["b"] }, "b[0]": { recorded: ["a"] }, "b[1]": {} },
      [
        "delete a[0] < delete b[0]",
        "delete a[1] < delete b[0]",
        "delete a[0] < delete b[1]",
        "delete a[1] < delete b[1]",
      ],
      ["delete b[0] < delete a[0]", "delete b[0] < delete a[1]"],
    ],
  ])("%s", check);
});

describe("size", () => {
  test("counted resources are joined by edges in proportion to their instances", () => {
    const graph = orderSteps(
      planOf({ ...many(2000, (i) => [`a[${i}]`, {}]), ...many(2000, (i) => [`b[${i}]`, { recorded: ["a"] }]) }),
    );
    expect(graph.edges).toHaveLength(4001);
  });

  test("also when they are recorded in a loop", () => {
    const graph = orderSteps(
      planOf({
        ...many(2000, (i) => [`a[${i}]`, { recorded: ["b"] }]),
        ...many(2000, (i) => [`b[${i}]`, { recorded: ["a"] }]),
      }),
    );
    expect([graph.edges.length, graph.dropped.length]).toEqual([4001, 1]);
  });

  test("a very long loop loses one edge", () => {
    const graph = orderSteps(planOf(many(20_000, (i) => [`a${i}`, { recorded: [`a${(i + 1) % 20_000}`] }])));
    expect([graph.edges.length, graph.dropped[0]?.loop.length]).toEqual([19_999, 20_000]);
  });

  test("objects that stay and order nothing leave no trace", () => {
    const graph = orderSteps(planOf({ a: {}, ...many(100, (i) => [`b[${i}]`, { action: "no-op", recorded: ["a"] }]) }));
    expect([graph.nodes.every(isStep), graph.edges]).toEqual([true, []]);
  });
});
