import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tool } from "../support/tools.js";

const inDocs = [...readFileSync("docs/guides/ci.md", "utf8").matchAll(/^```yaml\n(name: (.*)\n[^]*?)^```/gm)];
const PREVIEWS = "examples/previews/workflows";

test.each([
  ...readdirSync(PREVIEWS).map((name) => [name, readFileSync(`${PREVIEWS}/${name}`, "utf8")]),
  ...inDocs.map(([, workflow, name]) => [name, workflow]),
])("actionlint accepts the workflow: %s", (_name, input) => {
  const result = spawnSync(tool("actionlint", "workflow"), ["-shellcheck=", "-"], { input, encoding: "utf8" });
  expect(result).toMatchObject({ status: 0, stdout: "" });
});

// Read from the checkout, so that it also checks action.yml and the workflow that another calls.
test("actionlint accepts the project's own workflows", () => {
  const result = spawnSync(tool("actionlint", "workflow"), ["-shellcheck="], { encoding: "utf8" });
  expect(result).toMatchObject({ status: 0, stdout: "" });
});
