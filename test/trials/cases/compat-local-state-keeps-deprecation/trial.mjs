// State records that a root output is deprecated, since that is how the stacks that read it come to be warned.
import { sameEntries, twins } from "../../lib/compare.mjs";
import { APPLY, read } from "../../lib/local.mjs";

export default async function (t) {
  const pair = await twins(t);
  await pair.run(APPLY);
  const [actual, expected] = [".", "../twin"].map(
    (folder) => JSON.parse(read(t, `${folder}/terraform.tfstate`)).outputs,
  );
  sameEntries(t, actual, expected, "outputs in state");
}
