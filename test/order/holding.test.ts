import { describe, expect, test } from "vitest";
import { orderSteps } from "../../src/order/steps.js";
import { holdersOf, keyOfId } from "../../src/plan/objects.js";
import { neededBy } from "../../src/plan/review/keeping.js";
import { chooseReplacementOrders } from "../../src/plan/review/replacement-order.js";
import { withMarks } from "../../src/values/marks.js";
import { fromPlain } from "../../src/values/plain.js";
import { objectValue, SENSITIVE } from "../../src/values/value.js";
import { chains, idOf, orderOf, planOf, short, UNKNOWN, type Spec, type Stack } from "./plans.js";

describe("a held object that is replaced", () => {
  const ID = "sg-0123456789abcdef0";
  const group = (name: unknown, rest: Spec = {}): Spec => ({
    action: "delete-then-create",
    before: { id: ID, name: "web" },
    after: { id: UNKNOWN, name },
    ...rest,
  });
  const nic: Spec = {
    action: "update",
    needs: ["aws_security_group.g"],
    recorded: ["aws_security_group.g"],
    before: { groups: [ID] },
    after: { groups: UNKNOWN },
  };
  const replaced: Spec = { action: "delete-then-create" };

  test.each<[string, Stack, boolean]>([
    ["under a new name is made first", { "aws_security_group.g": group("front"), nic }, true],
    ["under the same name is not", { "aws_security_group.g": group("web"), nic }, false],
    ["nor under an unknown name", { "aws_security_group.g": group(UNKNOWN), nic }, false],
    ["nor when nothing holds it", { "aws_security_group.g": group("front") }, false],
    [
      "nor when its type is not known",
      { "aws_security_group.g": group("front", { source: "example.com/a/b" }), nic },
      false,
    ],
    [
      "nor when it needs what is replaced delete-first",
      { "aws_security_group.g": group("front", { needs: ["vpc"] }), nic, vpc: replaced },
      false,
    ],
    [
      "nor when state says that it does",
      { "aws_security_group.g": group("front", { recorded: ["vpc"] }), nic, vpc: replaced },
      false,
    ],
    [
      "nor when it holds its id",
      { "aws_security_group.g": group("front", { holds: ["vpc"] }), nic, vpc: replaced },
      false,
    ],
    [
      "but an updated dependency is no bar",
      { "aws_security_group.g": group("front", { needs: ["vpc"] }), nic, vpc: { action: "update" } },
      true,
    ],
  ])("%s", (_name, stack, newFirst) => {
    const [change] = chooseReplacementOrders(planOf(stack)).changes;
    expect([change.action, change.createBeforeDestroy]).toEqual([
      newFirst ? "create-then-delete" : "delete-then-create",
      false,
    ]);
    expect(change.newFirstBecause).toEqual(newFirst ? expect.stringMatching(/thing\.nic holds it.*name/) : undefined);
  });

  test("goes after its holder has moved", () => {
    const plan = chooseReplacementOrders(planOf({ "aws_security_group.g": group("front"), nic }));
    expect(orderOf(orderSteps(plan))).toEqual(
      chains("create aws_security_group.g < update nic < delete aws_security_group.g"),
    );
  });
});

test.each<[string, Stack, string[]]>([
  [
    "what it is recorded to need, and so on",
    { db: { recorded: ["net"] }, net: { recorded: ["group"] }, group: {}, app: { recorded: ["db"] } },
    ["net", "group"],
  ],
  ["what it holds", { db: { holds: ["key"] }, key: {}, other: {} }, ["key"]],
  ["its provider's source", { db: { providerNeeds: ["server"] }, server: {} }, ["server"]],
  [
    "through an object that stays anyway",
    { db: { recorded: ["net"] }, net: { action: "no-op", holds: ["group"] }, group: {} },
    ["group"],
  ],
  ["in a loop", { db: { recorded: ["net"] }, net: { recorded: ["db"] } }, ["net"]],
])("a kept object keeps %s", (_name, stack, kept) => {
  expect([...neededBy(planOf(stack), ["thing.db"]).keys()].map(short)).toEqual(kept);
});

test.each([
  ["aws_s3_bucket", "aws_s3_bucket_public_access_block", "aws_s3_bucket_notification", "bucket", "bucket"],
  [
    "azurerm_storage_account",
    "azurerm_storage_account_network_rules",
    "azurerm_storage_queue",
    "id",
    "storage_account_id",
  ],
])("a kept %s keeps its own %s, and nothing else that is set on it", (store, safeguard, other, name, holder) => {
  const plan = planOf({
    [`${store}.kept`]: { before: { [name]: "ledger" } },
    [`${store}.going`]: { before: { [name]: "scratch" } },
    [`${safeguard}.kept`]: { before: { [holder]: "ledger" } },
    [`${safeguard}.going`]: { before: { [holder]: "scratch" } },
    [`${other}.kept`]: { before: { [holder]: "ledger" } },
  });
  expect([...neededBy(plan, [`${store}.kept`]).keys()]).toEqual([`${safeguard}.kept`]);
});

test("a holder's path never names what is inside a sensitive value", () => {
  const before = objectValue([["input", withMarks(fromPlain({ hunter2: idOf("ip") }), SENSITIVE)]]);
  const holders = holdersOf(planOf({ ip: {}, nic: { action: "no-op", change: { before } } }));
  expect(holders("thing.ip")).toEqual([{ key: "thing.nic", path: "input" }]);
});

test("an id names an object or a part of it, and never the group round a stranger", () => {
  const group = "/subscriptions/s/resourceGroups/g";
  const nics = `${group}/providers/Microsoft.Network/networkInterfaces`;
  const keyOf = keyOfId(
    planOf({
      "azurerm_resource_group.g": { before: { id: group } },
      "azurerm_network_interface.n": { before: { id: `${nics}/ours` } },
    }),
  );
  const ids = [
    `${nics}/OURS`,
    `${nics}/ours/ipConfigurations/a`,
    `${nics}/theirs`,
    `${nics}/theirs/ipConfigurations/a`,
  ];
  expect(ids.map(keyOf)).toEqual(["azurerm_network_interface.n", "azurerm_network_interface.n", undefined, undefined]);
});
