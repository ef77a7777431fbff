import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as commands from "../../src/commands.js";
import * as library from "../../src/index.js";

test("rewild exports these names", () => {
  expect(Object.keys(library).sort()).toEqual(["VERSION", "apply", "destroy", "hasChanges", "plan", "toPlain"]);
});

test("rewild/commands exports the names in its table in the docs, and no others", () => {
  const page = readFileSync(new URL("../../docs/reference/library.md", import.meta.url), "utf8");
  const table = /## The other commands[^|]*((?:\|.*\n)+)/.exec(page)?.[1] ?? "";
  const shown = [...table.matchAll(/`(\w+)`/g)].map(([, name]) => name);
  expect(Object.keys(commands).sort()).toEqual(shown.sort());
});

test("rewild/commands keeps the names of the first release", () => {
  const released = `applyAll deleteWorkspace forceUnlock format formatText getModules graph importObject init initAll
    leaks listProviders listStacks listState listWorkspaces moveState newWorkspace openConsole planAll planJson
    providerSchemas providerSelections pullState pushState readOutputs refresh removeState renderDiagnostics renderGraph
    renderPlan renderReport renderWhy replaceProvider selectWorkspace show showWorkspace taint test untaint validate why`;
  expect(Object.keys(commands)).toEqual(expect.arrayContaining(released.split(/\s+/)));
});
