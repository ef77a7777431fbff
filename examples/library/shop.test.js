// Builds a stack for a test, and takes it down whatever happens. Run it with: node --test examples/library/shop.test.js
import assert from "node:assert/strict";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { apply, destroy, toPlain } from "rewild";
import { init } from "rewild/commands";

function assertOk({ ok, diagnostics, report }) {
  const problems = [...diagnostics, ...(report?.causes ?? []).flatMap(({ failure }) => failure.diagnostics)];
  assert.ok(ok, problems.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n"));
}

test("the shop is served from its public subnet", async (t) => {
  const dir = mkdtempSync(join(tmpdir(), "shop-"));
  cpSync(new URL("../shop", import.meta.url), dir, { recursive: true });

  assertOk(await init({ dir }));
  const building = apply({ dir, variables: { release: "v42" }, signal: t.signal });

  // This runs even if the apply fails half-way or the test times out. It gets no signal, so that it finishes.
  t.after(async () => {
    await building;
    assertOk(await destroy({ dir }));
    // The folder holds the state, so it goes only once nothing is left.
    rmSync(dir, { recursive: true });
  });

  const built = await building;
  assertOk(built);
  assert.equal(toPlain(built.outputs.get("url").value), "https://10.0.0.4");
});
