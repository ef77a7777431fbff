// Set-up steps and assertions that the AWS cases share. `where` is an optional `{ account, region }`.
import assert from "node:assert/strict";
import { LISTED_TYPES } from "./aws-inventory.mjs";
import { firstError, killGroup } from "./trial.mjs";

/** A trust policy for roles whose policy does not matter. */
export const TRUST = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
});

/** Applies the stack with the builder and clears `aws.requests`. Returns each object's id by address. */
export async function build(t, aws, args = []) {
  await t.builder(["init"]);
  await t.builder(["apply", "-auto-approve", ...args]);
  aws.requests.length = 0;
  return Object.fromEntries(t.objects().map(({ address, attributes }) => [address, attributes.id]));
}

export const addresses = (t) =>
  t
    .objects()
    .map(({ address }) => address)
    .sort();

/** Whether a request asks AWS to change something. */
export const isChange = ({ service, action }) => service !== "sts" && !/^(Describe|List|Get|GET$|HEAD$)/.test(action);

export function assertNothingChanged(aws) {
  const changes = aws.requests.filter(isChange).map(({ service, action }) => `${service} ${action}`);
  assert.equal(changes.length, 0, `changes were sent: ${[...new Set(changes)].join(", ")}`);
}

/** State holds exactly the `expected` addresses, they are alive, and nothing else is but the `foreign` ids. */
export async function assertLeft(t, aws, expected, { where, foreign = [] } = {}) {
  assert.deepEqual(addresses(t), expected.toSorted(), `state holds: ${addresses(t).join(", ") || "nothing"}`);
  const recorded = t
    .objects()
    .filter(({ type }) => LISTED_TYPES.includes(type))
    .map(({ attributes }) => attributes.id);
  const wanted = [...recorded, ...foreign];
  const alive = (await aws.alive(where)).map(({ id }) => id);
  const leaked = alive.filter((id) => !wanted.includes(id));
  const missing = wanted.filter((id) => !alive.includes(id));
  assert.equal(leaked.length, 0, `alive but not in state: ${leaked.join(", ")}`);
  assert.equal(missing.length, 0, `should be alive: ${missing.join(", ")}`);
}

/** Fails the trial unless the command ended by itself with exit code 1. */
export function stopped(result) {
  assert.equal(result.code, 1, result.timedOut ? firstError(result.output) : `exit code ${result.code}, not 1`);
  return result;
}

export function assertNamed(text, names) {
  const missing = names.filter((name) => !text.includes(name));
  assert.equal(missing.length, 0, `not named: ${missing.join(", ")}`);
}

const wasRefused = (request) => isChange(request) && request.status >= 400;

/**
 * Runs the program on trial. The result's `report` is what it printed after AWS first refused a change,
 * which leaves out the plan, where every address appears anyway.
 */
export async function runForReport(t, aws, args, options) {
  const from = aws.requests.length;
  let report = "";
  const keep = (text) => aws.requests.slice(from).some(wasRefused) && (report += text);
  const started = (child) => [child.stdout, child.stderr].forEach((stream) => stream.on("data", keep));
  return { ...(await t.subject(args, { ...options, started })), report };
}

/** Runs the program on trial, and fails as soon as AWS refuses `action`, since the provider would retry for many minutes. */
export async function runUnrefused(t, aws, action, args, options) {
  const refused = () => aws.requests.some((request) => request.action === action && wasRefused(request));
  let watch;
  const started = (child) => (watch = setInterval(() => refused() && killGroup(child), 200));
  const result = await t.subject(args, { ...options, started }).finally(() => clearInterval(watch));
  assert.ok(!refused(), `${action} was sent while the object was still in use`);
  return result;
}

/** The report names every object left in state, by address or id. A run that was never refused has only its whole output. */
export function assertSurvivorsNamed(t, { report, output }) {
  const text = report || output;
  assertNamed(
    text,
    t
      .objects()
      .filter(({ attributes }) => !text.includes(attributes.id))
      .map(({ address }) => address),
  );
}
