// `-minimal-refresh` saves reads only where the scope is proved without them.
import { expect, test } from "vitest";
import { apply } from "../../src/api.js";
import { codesOf } from "./world/routes.js";
import { bare } from "./world/services.js";
import { World } from "./world/world.js";

const ITEMS = `resource "bare_item" "a" { name = "a" }\nresource "bare_item" "b" { name = "b" }\n`;

test("an unchanged object is read when nothing else proves the scope", async () => {
  const world = new World([bare]).write(ITEMS);
  await world.run(apply);
  world.cloud.remove(world.cloud.named("a")!);
  expect(await world.run(apply, { minimalRefresh: true })).toMatchObject({ ok: true, plan: { drift: [] } });

  const stored = world.states.get("terraform.tfstate")!;
  stored.content = Buffer.from(JSON.stringify({ ...JSON.parse(stored.content!.toString()), rewild: undefined }));
  expect(codesOf(await world.run(apply, { minimalRefresh: true }))).toEqual(["not-proved"]);
  expect(world.state().objects.size).toBe(2);
});
