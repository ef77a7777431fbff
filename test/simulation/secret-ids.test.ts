import { expect, test } from "vitest";
import { apply } from "../../src/api.js";
import { eventMessage, priorId } from "../../src/render/run/lines.js";
import { ROUTES } from "./world/routes.js";
import { World } from "./world/world.js";

test.each(Object.entries(ROUTES))("%s: an id that repeats another object's secret is not shown", async (_, route) => {
  const world = new World().write(`
    resource "terraform_data" "copy" { input = sensitive("s3cr3t-text") }
    resource "bare_item" "a" { name = "for-\${terraform_data.copy.output}" }
    resource "bare_item" "b" { name = "plain-name" }`);
  const lines: unknown[] = [];
  await world.run(apply, { onEvent: (event) => lines.push(eventMessage(event)) });
  const { report } = await route(world, { mode: "destroy" });
  const shown = [...lines, ...report!.results.map(({ step }) => priorId(step))].join("\n");
  expect(shown).toContain("plain-name");
  expect(shown).not.toContain("s3cr3t");
});
