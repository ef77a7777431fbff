import { expect, test } from "vitest";
import { CallLog } from "../../src/providers/plugin/calls/call-log.js";
import { CrashLog } from "../../src/providers/plugin/process/crash-log.js";

const entry = (fields: object) => JSON.stringify({ "@level": "debug", "@message": "m", ...fields });
const of = (request: string, fields = {}) =>
  entry({ tf_req_id: request, tf_rpc: "ApplyResourceChange", tf_resource_type: "t", ...fields });

test.each([
  ["the only call of its type", ["a"], [of("1")], [1]],
  ["an entry that could be of either", ["a", "b"], [of("1")], [0, 0]],
  [
    "a request, once it has named its object",
    ["a", "ab"],
    [of("1", { id: "ab" }), of("1"), of("1", { id: "a" })],
    [0, 3],
  ],
  ["the call that is left over", ["a", "b"], [of("1", { id: "b" }), of("2")], [1, 1]],
  ["a read", ["a"], [of("1", { tf_rpc: "ReadResource" })], [0]],
  ["a URL, not its parent", ["/g", "/g/x"], ["[DEBUG] DELETE https://host/G/x?v=1 (status: 500)"], [0, 1]],
  [
    "a response, not what its body names",
    ["/a", "/b"],
    ["[DEBUG] Response for https://host/a?v=1:", "400", '{"/b"}'],
    [1, 0],
  ],
])("an entry goes to: %s", async (_name, ids, lines, expected) => {
  const log = new CallLog();
  const counts = ids.map(() => 0);
  const calls = ids.map((id, index) =>
    log.watch({ type: "t", id, onLog: (_entry, isOwn) => isOwn && counts[index]++ }, Promise.resolve()),
  );
  for (const line of lines) log.add(line);
  await Promise.all(calls);
  expect(counts).toEqual(expected);
});

test.each([
  ["a panic, from its start", ["earlier", "panic: oh", "goroutine 1"], "panic: oh\ngoroutine 1"],
  [
    "errors",
    [entry({ "@level": "error", "@message": "bad" }), "2024/01/01 10:00:00 [ERROR] worse"],
    "bad\n2024/01/01 10:00:00 [ERROR] worse",
  ],
  [
    "no debug entry, in either form",
    [entry({ "@message": "secret" }), "[DEBUG] Request:", "Authorization: secret"],
    "",
  ],
  ["a panic after a debug entry", ["[DEBUG] Request:", "secret", "panic: oh"], "panic: oh"],
])("a crash report holds %s", (_name, lines, expected) => {
  const log = new CrashLog();
  for (const line of lines) log.add(line);
  expect(log.text()).toBe(expected);
});
