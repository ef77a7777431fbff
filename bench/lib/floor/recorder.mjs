// The command line, with every provider call written to the file that FLOOR_CALLS names.
import { readlinkSync, writeFileSync } from "node:fs";
import { serialize } from "node:v8";
import { Channel } from "../../../src/providers/grpc/channel.ts";
import { Caller } from "../../../src/providers/plugin/calls/caller.ts";
import "../../../src/cli/main.ts";

const processes = new Map();
const calls = [];
/** The places in `calls`, in the order of their answers. */
const answers = [];

function sent(channel, path, request, isStream) {
  const call = { channel, path, request, isStream, answersBefore: answers.length, sentMs: performance.now() };
  const place = calls.push(call) - 1;
  return (answer) => {
    Object.assign(call, { answer: Buffer.isBuffer(answer) ? answer : undefined, answeredMs: performance.now() });
    answers.push(place);
    return answer;
  };
}

const { call, stream } = Channel.prototype;
Channel.prototype.call = function (path, request, done) {
  const answered = path.startsWith("/tfplugin") ? sent(this, path, request) : (answer) => answer;
  call.call(this, path, request, (answer) => done(answered(answer)));
};
Channel.prototype.stream = function (path, request, signal) {
  return stream.call(this, path, request, signal).then(sent(this, path, request, true));
};

const { call: callProvider } = Caller.prototype;
Caller.prototype.call = function (...args) {
  const { channel, pid, callLog } = this.plugin;
  if (!processes.has(channel)) {
    processes.set(channel, { source: this.source, path: readlinkSync(`/proc/${pid}/exe`), watchLog: !!callLog });
  }
  return callProvider.apply(this, args);
};

process.on("exit", () => {
  const placed = calls.map(({ channel, ...rest }) => ({ ...rest, provider: processes.get(channel) }));
  writeFileSync(process.env.FLOOR_CALLS, serialize({ calls: placed, answers }));
});
