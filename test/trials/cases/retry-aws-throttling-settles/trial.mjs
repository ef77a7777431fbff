// AWS takes four changes at a time and throttles the rest. No create fails, and concurrency settles:
// at most half of the last 40 are throttled. The destroy finishes too.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { startAws } from "../../lib/aws.mjs";
import { addresses, assertLeft } from "../../lib/aws-checks.mjs";
import { succeeded } from "../../lib/trial.mjs";

const AT_ONCE = 4;

export default async function (t) {
  const aws = await startAws(t);
  await t.builder(["init"]);
  let [running, accepted] = [0, 0];
  const throttled = [0, 0];
  aws.intercept(async ({ action }) => {
    if (action !== "PutParameter" && action !== "DeleteParameter") return;
    if (running >= AT_ONCE) {
      if (action === "PutParameter") throttled[accepted < 40 ? 0 : 1]++;
      return { status: 400, code: "ThrottlingException", message: "Rate exceeded" };
    }
    running++;
    accepted++;
    await sleep(300);
    running--;
  });

  succeeded(await t.subject(["apply", "-auto-approve"]));

  assert.equal(addresses(t).length, 80, "a create is missing from state");
  t.write("../throttled.txt", `${throttled}\n`);
  assert.ok(throttled[0] > 0, "nothing was throttled");
  assert.ok(throttled[1] <= 20, `${throttled[1]} of the last 40 creates were throttled`);
  succeeded(await t.subject(["destroy", "-auto-approve"]));
  await assertLeft(t, aws, []);
}
