// Steps and checks that the Azure cases share.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { nameOf } from "./azure-resources.mjs";

/** Builds the starting point and forgets the requests that it took. Returns each address's id. */
export async function build(t, azure, args = [], options = {}) {
  await t.builder(["init"]);
  await t.builder(["apply", "-auto-approve", ...args], options);
  azure.requests.length = 0;
  return Object.fromEntries(t.objects().map(({ address, attributes }) => [address, attributes.id]));
}

export const changes = (azure) => azure.requests.filter(({ method }) => method !== "GET");
const names = (ids) => ids.map(nameOf).join(", ");

/** State holds exactly `addresses`, and Azure holds exactly their objects and the ids in `foreign`. */
export function assertLeft(t, azure, addresses, foreign = []) {
  const objects = t.objects();
  const alive = azure.alive();
  const wanted = [
    ...objects.filter(({ address }) => addresses.includes(address)).map(({ attributes }) => attributes.id),
    ...foreign,
  ];
  const extra = alive.filter((id) => !wanted.includes(id));
  const missing = wanted.filter((id) => !alive.includes(id));
  assert.ok(missing.length === 0, `wrongly deleted: ${names(missing)}`);
  assert.ok(extra.length === 0, `still alive: ${names(extra)}`);
  const recorded = objects.map(({ address }) => address).sort();
  assert.deepEqual(recorded, addresses.toSorted(), `state holds ${recorded.join(", ") || "nothing"}`);
}

/** Runs the subject, which must exit 1 having changed neither Azure nor the state file. Returns its output. */
export async function assertStops(t, azure, args, options) {
  const state = () => readFileSync(t.path("terraform.tfstate"), "utf8");
  const before = { state: state(), objects: t.objects(), alive: azure.alive() };

  const { code, output } = await t.subject(args, options);

  const alive = azure.alive();
  const recorded = t.objects().map(({ address }) => address);
  const lost = before.objects.filter(
    ({ address, attributes }) => !recorded.includes(address) && alive.includes(attributes.id),
  );
  const deleted = before.alive.filter((id) => !alive.includes(id));
  assert.ok(
    lost.length + deleted.length === 0,
    `exit ${code}: ${deleted.length} objects deleted, ${lost.length} live ones dropped from state`,
  );
  assert.ok(changes(azure).length === 0, `tried to change ${names(changes(azure).map(({ id }) => id))}`);
  assert.ok(state() === before.state, "state was changed");
  assert.equal(code, 1, `exit ${code}`);
  return output;
}

/** The output holds each of `words`, in any case. A list among them is a choice. */
export function assertNamed(output, words) {
  for (const choice of words.map((word) => [word].flat())) {
    assert.ok(
      choice.some((word) => output.toLowerCase().includes(word.toLowerCase())),
      `the output does not name ${choice.join(" or ")}`,
    );
  }
}

/** Every change came in an order that Azure accepts. */
export function assertNothingRefused(azure) {
  const refused = changes(azure).find(({ error }) => error);
  assert.ok(!refused, `${refused?.method} ${nameOf(refused?.id ?? "")} came too early: ${refused?.error}`);
}

/** Runs the subject. The result's `report` is what it printed after Azure's first refusal, which leaves out the plan. */
export async function runForReport(t, azure, args, options) {
  let report = "";
  const keep = (text) => changes(azure).some(({ error }) => error) && (report += text);
  const started = (child) => [child.stdout, child.stderr].forEach((stream) => stream.on("data", keep));
  return { ...(await t.subject(args, { ...options, started })), report };
}
