// One object's delete against a provider whose answers are scripted.
import { expect, test } from "vitest";
import { Deletion } from "../../src/apply/steps/delete.js";
import { Diagnostics } from "../../src/base/diagnostic.js";
import { ProviderClient } from "../../src/clients/client.js";
import { failureIn } from "../../src/clients/replies.js";
import { uniqueIdentity } from "../../src/clouds/rules/ids.js";
import { Secrets } from "../../src/secrets/secrets.js";
import { applyEdit } from "../../src/state/edit.js";
import { fromPlain } from "../../src/values/plain.js";
import { blockSchema } from "../../src/values/schema.js";
import { STRING } from "../../src/values/types.js";
import { nullValue } from "../../src/values/value.js";
import { AWS, planOf } from "../order/plans.js";

const ARN = "arn:aws:sns:us-east-1:123456789012:alerts";
const TOPIC = { id: ARN, arn: ARN };
const computed = { type: STRING, computed: true };
const schema = { version: 0, block: blockSchema({ attributes: { id: computed, arn: computed } }) };
const ERROR = [{ severity: "error", summary: "no", detail: "" }];

const ANSWERS = {
  nothing: () => ({ value: nullValue(), diagnostics: [] }),
  there: () => ({ value: fromPlain(TOPIC), diagnostics: [] }),
  error: () => ({ value: nullValue(), diagnostics: ERROR }),
  crash: () => ({ value: nullValue(), diagnostics: ERROR, lost: true }),
  "nothing, once stopped": ({ provider }) => ((provider.usable = false), ANSWERS.nothing()),
  "there, as a create returns it": ({ applying }) => {
    applying.created.add(uniqueIdentity(AWS, "aws_sns_topic", fromPlain(TOPIC)));
    return ANSWERS.there();
  },
};

/** Tries the delete of `key` until the script, such as `delete: error`, is used up. */
async function run(key: string, script: string[]) {
  const spec = { change: { schema, before: fromPlain(TOPIC) } };
  const whole = planOf({ "aws_sns_topic.a": spec, [key]: spec });
  const { changes, priorState: state } = whole;
  for (const object of state.objects.values()) state.put({ ...object, attributes: JSON.stringify(TOPIC) });
  const change = changes.find(({ deposed }) => deposed) ?? changes[0];
  const context = { secrets: new Secrets(), diagnostics: new Diagnostics() };
  const applying = {
    context,
    plan: { ...whole, changes: [change], priorValues: new Map([["aws_sns_topic.a", fromPlain(TOPIC)]]) },
    clients: { meta: async () => undefined },
    session: { state, record: (edit) => applyEdit(state, edit) },
    deposed: new Map(),
    created: new Set(),
    removed: new Set(),
    settingsUsers: { remain: () => false },
    intend: async () => 1,
  };
  const left = [...script];
  const answer = (call: string) => async () => {
    const [expected, reply] = left.shift()?.split(": ") ?? [];
    expect(call).toBe(expected);
    return ANSWERS[reply]({ applying, provider });
  };
  const provider = { source: AWS, usable: true, read: answer("read"), apply: answer("delete") };
  const client = Object.assign(new ProviderClient(context, change.provider, nullValue(), { objects: () => [] }), {
    process: async () => Object.assign(provider, { usable: true }),
  });
  const deletion = new Deletion(applying, { id: 0, kind: "delete", change });
  const outcomes = [];
  do {
    const outcome = deletion.attempt(client, {}).catch((error) => {
      if (!error.diagnostics) throw error;
      return { kind: failureIn(error).verdict };
    });
    outcomes.push((await outcome).kind);
  } while (left.length > 0);
  return { outcomes, inState: state.objects.has(change.key) };
}

test.each([
  ["a delete that succeeds", ["delete: nothing"], ["done"], false],
  ["an error with no object forgets nothing", ["delete: error"], ["unknown"], true],
  ["nor does a success that gives the object back", ["delete: there"], ["final"], true],
  ["nor a success from a stopped provider", ["delete: nothing, once stopped"], ["transient"], true],
  ["nor its read", ["delete: error", "read: nothing, once stopped"], ["unknown", "transient"], true],
  ["a delete that crashed may have worked", ["delete: crash", "read: nothing"], ["transient", "done"], false],
  [
    "three crashes are final",
    ["delete: crash", "read: crash", "read: crash"],
    ["transient", "transient", "final"],
    true,
  ],
  [
    "a create that returns meanwhile keeps the object",
    ["delete: error", "read: there, as a create returns it"],
    ["unknown", "done"],
    false,
  ],
])("%s", async (_name, script, outcomes, inState) => {
  expect(await run("aws_sns_topic.a", script)).toEqual({ outcomes, inState });
});

test("the deposed duplicate of an object that the plan leaves alone is dropped, not deleted", async () => {
  expect(await run("aws_sns_topic.a#0a", [])).toEqual({ outcomes: ["done"], inState: false });
});
