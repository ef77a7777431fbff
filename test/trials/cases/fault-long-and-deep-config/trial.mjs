// A chain of 5,000 locals and 100 levels of nesting work. Nesting far past any real use works or is refused, but never crashes.
import assert from "node:assert/strict";
import { APPLY, crashed, same } from "../../lib/local.mjs";
import { firstError, succeeded } from "../../lib/trial.mjs";

const nested = (open, close, depth) => `${open.repeat(depth)}1${close.repeat(depth)}`;

export default async function (t) {
  const chain = Array.from({ length: 5000 }, (_, i) => `  n${i + 1} = local.n${i} + 1\n`).join("");
  t.write(
    "main.tf",
    `locals {\n  n0 = length(${nested("[", "]", 100)})\n${chain}}\noutput "last" { value = local.n5000 }\n`,
  );
  succeeded(await t.subject(APPLY));
  same((await t.builder(["output", "-raw", "last"])).stdout, "5001", "the end of the chain");

  for (const [open, close] of [
    ["(", ")"],
    ["-", ""],
    ["abs(", ")"],
  ]) {
    t.write("main.tf", `output "deep" { value = ${nested(open, close, 20_000)} }\n`);
    const result = await t.subject(["plan"], { timeout: 30 });
    assert.ok(!crashed(result) && result.code <= 1, `20,000 times ${open} crashed: ${firstError(result.output)}`);
  }
}
