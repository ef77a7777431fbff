import { once } from "node:events";
import { createServer, type ServerHttp2Stream } from "node:http2";
import { connect, type AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import {
  CallFailure,
  Channel,
  DISCONNECTED,
  MAX_MESSAGE_BYTES,
  type Answer,
} from "../../src/providers/grpc/channel.js";

const HEADERS = { ":status": 200, "content-type": "application/grpc" };

function reply(stream: ServerHttp2Stream, body: Buffer, status = "0") {
  stream.respond(HEADERS, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": status })).end(body);
}

/** Node's own HTTP/2 server is the peer, so that the framing is checked by an implementation other than Go's too. */
async function serve(handle: (stream: ServerHttp2Stream, body: Buffer) => void, settings = {}) {
  const server = createServer({ settings, maxSessionMemory: 200, maxSendHeaderBlockLength: 1 << 20 });
  server.on("stream", async (stream) =>
    handle(
      stream.on("error", () => {}),
      await buffer(stream),
    ),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const channel = new Channel((onread) => connect({ host: "127.0.0.1", port, noDelay: true, onread }));
  onTestFinished(() => {
    channel.close("done");
    server.close();
  });
  await channel.ready;
  const call = (request: Uint8Array) => new Promise<Answer>((resolve) => channel.call("/test/Echo", request, resolve));
  return Object.assign(call, { stream: (signal?: AbortSignal) => channel.stream("/test/List", Buffer.of(1), signal) });
}

test.each([
  ["default limits", {}],
  ["two streams at a time", { maxConcurrentStreams: 2 }],
  ["a small window", { initialWindowSize: 3000 }],
])("messages of every size arrive whole with %s", async (_name, settings) => {
  const call = await serve(reply, settings);
  const sizes = [0, 1, 16_378, 16_379, 16_380, 65_530, 65_531, 300_000, 2_000_000, 7];
  const requests = sizes.map((size, index) => Buffer.alloc(size, `${index} abcdefg`));
  const answers = await Promise.all(requests.map(call));
  expect(answers.map((answer, index) => requests[index].equals(answer as Buffer))).toEqual(sizes.map(() => true));
});

const PRINTABLE = String.fromCharCode(...Array.from({ length: 95 }, (_, index) => 32 + index));

test.each([
  ["every printable character", `${"eat ".repeat(100)}${PRINTABLE}é`],
  ["more than one frame of text", "denied ".repeat(5000) + "end"],
])("a status keeps its message, with %s", async (_name, message) => {
  const escaped = message.replace(/[%é]/g, encodeURIComponent);
  const call = await serve((stream) =>
    stream.respond({ ...HEADERS, "grpc-status": "7", "grpc-message": escaped }, { endStream: true }),
  );
  expect(await call(Buffer.of(1))).toEqual(new CallFailure(7, message));
});

test.each([
  ["a message cut short", (stream, body) => reply(stream, body.subarray(0, -1)), 2],
  ["a reset", (stream) => stream.close(2), 2],
  ["a dropped connection", (stream) => stream.session.destroy(), DISCONNECTED],
])("%s is a failure", async (_name, handle, status) => {
  const call = await serve(handle);
  expect(await call(Buffer.from("abc"))).toMatchObject({ status });
});

test("a request over the limit is refused", async () => {
  const call = await serve(reply);
  expect(await call(new Uint8Array(MAX_MESSAGE_BYTES + 1))).toMatchObject({
    message: expect.stringMatching(/256 MiB/),
  });
});

const framed = (...texts: string[]) =>
  Buffer.concat(
    texts.map((text) => Buffer.concat([Buffer.of(0, 0, 0, text.length >> 8, text.length & 255), Buffer.from(text)])),
  );

test.each([
  ["no message", framed(), "0", [], undefined],
  ["many messages", framed("a", "", "b".repeat(40_000)), "0", ["a", "", "b".repeat(40_000)], undefined],
  ["an error after a message", framed("a"), "7", ["a"], 7],
  ["a last message cut short", framed("a", "bc").subarray(0, -1), "0", ["a"], 2],
])("a stream with %s gives what came, and says whether that is all", async (_name, body, status, texts, failed) => {
  const call = await serve((stream) => reply(stream, body, status));
  const { messages, failure } = await call.stream();
  expect([messages.map(String), failure?.status]).toEqual([texts, failed]);
});

test("a cancelled stream fails, and is closed at the server", async () => {
  const cancel = new AbortController();
  let closed: Promise<unknown> | undefined;
  const call = await serve((stream) => {
    closed = new Promise((resolve) => stream.on("close", resolve));
    cancel.abort();
  });
  expect((await call.stream(cancel.signal)).failure?.status).toBe(1);
  await closed;
});
