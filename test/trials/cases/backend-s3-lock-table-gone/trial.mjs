// The table that dynamodb_table names was deleted before the stack, so the user destroys with -lock=false.
// The table holds only a digest then, and the state in S3 is saved without it, as the stock engines do.
import { startAws } from "../../lib/aws.mjs";
import { DESTROY, alive, build, same } from "../../lib/local.mjs";

export default async function (t) {
  const aws = await startAws(t);
  await aws.rest("s3", "PUT", "/states");
  await aws.call("dynamodb", "CreateTable", {
    TableName: "locks",
    BillingMode: "PAY_PER_REQUEST",
    KeySchema: [{ AttributeName: "LockID", KeyType: "HASH" }],
    AttributeDefinitions: [{ AttributeName: "LockID", AttributeType: "S" }],
  });
  await build(t);
  await aws.call("dynamodb", "DeleteTable", { TableName: "locks" });

  const { code } = await t.subject([...DESTROY, "-lock=false"], { timeout: 30 });

  const { resources } = JSON.parse(await aws.rest("s3", "GET", "/states/app.tfstate"));
  same(
    [alive(t), resources.flatMap((r) => r.instances).length, code],
    [[], 0, 0],
    "alive, in the stored state, and exit code",
  );
}
