// Azure keeps answering a delete with a status that the provider retries by itself for half an hour.
// The run still ends soon after -retry-for, and a second run finishes.
import assert from "node:assert/strict";
import { startAzure } from "../../lib/azure.mjs";
import { assertLeft, build } from "../../lib/azure-checks.mjs";
import { assertErrorNames } from "../../lib/output.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  const azure = await startAzure(t);
  const ids = await build(t, azure);
  const relent = azure.intercept(({ method }) =>
    method === "DELETE" ? { status: 429, code: "RetryableError" } : undefined,
  );

  const result = await t.subject(["destroy", "-auto-approve"], { own: ["-retry-for=3s"], timeout: 60 });

  assert.ok(!result.timedOut, "still waiting for the provider after 60 s");
  assert.equal(result.code, 1, `exit ${result.code}`);
  assertErrorNames(result, "azurerm_public_ip.app", "429");
  assertLeft(t, azure, Object.keys(ids));

  relent();
  succeeded(await t.subject(["destroy", "-auto-approve"]));
  assertLeft(t, azure, []);
}
