// A plan's JSON holds each variable as it was given, before conversion and defaults, so a policy that was written
// against the stock engine's JSON reaches the same verdict.
import { sameEntries, twins } from "../../lib/compare.mjs";

export default async function (t) {
  const pair = await twins(t);
  await pair.run(["plan", "-out=saved.plan", "-var=public=true", "-var=rules=[{port=443}]"]);
  const [actual, expected] = (await pair.run(["show", "-json", "saved.plan"])).map(
    ({ stdout }) => JSON.parse(stdout).variables,
  );
  sameEntries(t, actual, expected, "variables in the plan's JSON");
}
