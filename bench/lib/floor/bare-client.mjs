// Sends the recorded calls again, and does nothing else: it reads no configuration or state, and decodes no value.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { deserialize } from "node:v8";
import { hashFile } from "../../../src/install/checksum.ts";
import { launch } from "../../../src/providers/plugin/process/launch.ts";

/** As many reads as `slow-cloud` takes without throttling, which an engine has to find out. */
const MOST_IN_FLIGHT = 64;
/** The local AWS gives new ids each time, so those in the recording are swapped for them. */
const RANDOM_ID = /-[0-9a-f]{17}/g;
const IDS_FILE = "ids.json";

const { calls, answers } = deserialize(readFileSync(process.env.FLOOR_CALLS));
const ids = new Map(existsSync(IDS_FILE) ? JSON.parse(readFileSync(IDS_FILE, "utf8")) : []);

const isApply = ({ path }) => path.endsWith("/ApplyResourceChange");
const changesThings = (call) => isApply(call) || /\/(Configure|Get)\w*$/.test(call.path);

function withNewIds(request) {
  if (ids.size === 0) return request;
  const text = Buffer.from(request).toString("latin1");
  return Buffer.from(
    text.replace(RANDOM_ID, (id) => ids.get(id) ?? id),
    "latin1",
  );
}

function learnIds(recorded, answer) {
  const [old, fresh] = [recorded, answer].map((bytes) => bytes.toString("latin1").match(RANDOM_ID) ?? []);
  old.forEach((id, place) => ids.has(id) || ids.set(id, fresh[place] ?? id));
}

const plugins = new Map();
const lastCalls = new Map(calls.map((call) => [call.provider, call]));
const { signal } = new AbortController();

/** The apply comes first, and has to check each binary against the lock file. Later phases remember that. */
const hashed = new Map();
async function checked(path) {
  if (process.argv.includes("apply") && !hashed.has(path)) hashed.set(path, hashFile(path));
  await hashed.get(path);
}

function pluginOf(provider) {
  const options = { dir: process.cwd(), env: process.env, watchLog: provider.watchLog, signal };
  if (!plugins.has(provider))
    plugins.set(
      provider,
      checked(provider.path).then(() => launch(provider, options)),
    );
  return plugins.get(provider);
}

async function send(call) {
  const { channel } = await pluginOf(call.provider);
  const request = withNewIds(call.request);
  if (call.isStream) return void (await channel.stream(call.path, request));
  const answer = await new Promise((resolve) => channel.call(call.path, request, resolve));
  if (!call.answer) return;
  // An error, or an object that is missing, makes an answer of quite another size.
  if (!(Math.abs(answer.length - call.answer.length) <= 0.1 * call.answer.length)) {
    throw new Error(`The answer to ${call.path} is not the recorded one: ${answer.message ?? answer}`);
  }
  if (isApply(call)) learnIds(call.answer, answer);
}

/** A change waits for every call that was answered before it was sent. Other calls wait only for such changes. */
async function replay() {
  const finished = [];
  const inFlight = new Set();
  const awaited = { all: 0, changes: 0 };
  for (const [place, call] of calls.entries()) {
    const kind = changesThings(call) ? "all" : "changes";
    for (; awaited[kind] < call.answersBefore; awaited[kind]++) {
      const earlier = answers[awaited[kind]];
      if (kind === "all" || changesThings(calls[earlier])) await finished[earlier];
    }
    if (inFlight.size >= MOST_IN_FLIGHT) await inFlight.values().next().value;
    if (!call.provider) continue;
    const done = (finished[place] = send(call).then(() => inFlight.delete(done)));
    inFlight.add(done);
    if (lastCalls.get(call.provider) === call) {
      void Promise.all(inFlight).then(async () => (await pluginOf(call.provider)).close());
    }
  }
  await Promise.all(inFlight);
  writeFileSync(IDS_FILE, JSON.stringify([...ids]));
}

void replay();
