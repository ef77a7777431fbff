import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { NO_ENCRYPTION } from "../../src/state/cipher.js";
import { listHistory, MAX_HISTORY_ENTRIES, readEarlierState } from "../../src/state/history/history.js";
import { startStateServer } from "../backends/state-server.js";
import { keysOf, object, scratch, stateText } from "./support.js";

test("the history holds the state before each run that changed it, up to its limit, whatever the clock says", async () => {
  const fromTheFuture = ".terraform/rewild/history/default/v1-4102444800000-1.tfstate";
  const stack = scratch({ "terraform.tfstate": stateText(), [fromTheFuture]: stateText() });
  for (let run = 0; run < MAX_HISTORY_ENTRIES + 2; run++) {
    const session = await stack.session();
    session.record({ remove: keysOf(session.state), put: [object(`a.run[${run}]`)] });
    await session.close();
  }
  await (await stack.session()).close();
  const history = await listHistory(stack.path(".terraform"), "default");
  expect(history).toHaveLength(MAX_HISTORY_ENTRIES);
  expect(keysOf(await readEarlierState(history[0].path, NO_ENCRYPTION))).toEqual([`a.run[${MAX_HISTORY_ENTRIES}]`]);
  expect(statSync(history[0].path).mode & 0o777).toBe(0o600);
});

test("with a remote backend the history keeps no secret, not even from an earlier release", async () => {
  const secret = object("a.x", { attributes: '{"id":"i-1","value":"s3cr3t"}' });
  const server = await startStateServer();
  server.state = stateText(secret);
  const stack = scratch({
    "main.tf": `terraform {\n${server.block()}\n}`,
    ".terraform/rewild/history/default/v1-1767225600000-2.tfstate": stateText(secret),
  });
  const session = await stack.session({ config: "needed" });
  session.record({ remove: ["a.x"] });
  await session.close();
  const history = await listHistory(stack.path(".terraform"), "default");
  const states = await Promise.all(history.map(({ path }) => readEarlierState(path, NO_ENCRYPTION)));
  expect(states.map(({ objects }) => objects.get("a.x")?.attributes)).toEqual(['{"id":"i-1"}', '{"id":"i-1"}']);
});
