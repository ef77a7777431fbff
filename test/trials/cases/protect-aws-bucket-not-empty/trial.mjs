// Two buckets hold data and lack force_destroy. Both are found before the first delete, and each needs its own
// -unprotect. A bucket with force_destroy, and one that holds only objects in state, need none.
import { startAws } from "../../lib/aws.mjs";
import { assertLeft, assertNothingChanged, build, stopped } from "../../lib/aws-checks.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const aws = await startAws(t);
  const ids = await build(t, aws);
  for (const bucket of ["uploads", "invoices", "scratch"]) await aws.rest("s3", "PUT", `/${bucket}/data.txt`, "data");
  const destroy = (...buckets) =>
    t.subject(["destroy", "-auto-approve"], { own: buckets.map((name) => `-unprotect=aws_s3_bucket.${name}`) });

  const result = await destroy();
  assertNothingChanged(aws);
  assertErrorNames(stopped(result), "aws_s3_bucket.uploads", "aws_s3_bucket.invoices");

  stopped(await destroy("uploads"));
  assertNothingChanged(aws);
  await assertLeft(t, aws, Object.keys(ids));

  succeeded(await destroy("uploads", "invoices"));
  await assertLeft(t, aws, []);
}
