import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { NO_ENCRYPTION } from "../../src/state/cipher.js";
import { listHistory, MAX_HISTORY_ENTRIES, readEarlierState } from "../../src/state/history.js";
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
