import { expect, test } from "vitest";
import { renderShortChanges } from "../../src/render/plan/short-changes.js";
import { renderStakes } from "../../src/render/plan/stakes.js";
import { withMarks } from "../../src/values/marks.js";
import { objectValue, SENSITIVE, stringValue, TRUE } from "../../src/values/value.js";
import { AWS, planOf } from "../order/plans.js";

const plain = { color: false };

/** Each object's record holds what its value does. */
function teardown(stack) {
  const plan = planOf(stack);
  const changes = plan.changes.map((change) => ({
    ...change,
    prior: { ...change.prior, attributes: JSON.stringify(stack[change.key].before) },
  }));
  const schemas = new Map([[AWS, { resource: () => undefined }]]);
  const basis = { workspace: "pr-7", location: "s3://states/app" };
  return { ...plan, changes, schemas, basis, drift: [], outputs: [], variables: new Map() };
}

test("the stakes name each account and region, the data, and the guards", () => {
  const lifts = [{ attribute: "force_destroy", value: TRUE, by: "-unprotect", takesContents: true }];
  const plan = teardown({
    "aws_vpc.main": { before: { arn: "arn:aws:ec2:eu-west-1:111111111111:vpc/vpc-1" } },
    "aws_db_instance.orders": {
      before: { arn: "arn:aws:rds:eu-west-1:222222222222:db:o" },
      change: { unprotected: true },
    },
    "aws_s3_bucket.logs": { before: { arn: "arn:aws:s3:::logs", region: "us-east-2" }, change: { lifts } },
  });
  expect(renderStakes([{ plan }], plain)).toBe(`
  Workspace:     pr-7
  State:         s3://states/app
  aws account:   111111111111, 222222222222
  aws region:    eu-west-1, us-east-2
  Holds data:    aws_db_instance.orders
                 aws_s3_bucket.logs
  Guards lifted: aws_db_instance.orders: prevent_destroy
                 aws_s3_bucket.logs: force_destroy, so all its contents go too
`);
});

test("a region or a name that is sensitive is not shown", () => {
  const secret = withMarks(stringValue("secret-place"), SENSITIVE);
  const before = objectValue([
    ["id", stringValue("logs")],
    ["name", secret],
    ["region", secret],
  ]);
  const plan = teardown({ "aws_s3_bucket.logs": { before: { region: "secret-place" }, change: { before } } });
  const text = [...renderShortChanges(plan.changes, plain), renderStakes([{ plan }], plain)].join("");
  expect(text).toMatch(/aws region: +\(sensitive\)/);
  expect(text).not.toContain("secret-place");
});
