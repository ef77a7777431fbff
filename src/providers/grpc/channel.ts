import type { OnReadOpts, Socket } from "node:net";
import { unescape } from "node:querystring";
import { messageOf } from "../../base/diagnostic.js";
import { getOrCreate } from "../../base/maps.js";
import {
  ACK,
  CONTINUATION,
  DATA,
  END_HEADERS,
  END_STREAM,
  FrameReader,
  FrameWriter,
  HEADERS,
  MAX_PAYLOAD,
  PING,
  RST_STREAM,
  SETTINGS,
  WINDOW_UPDATE,
} from "./frames.js";
import { decodeHeaders, encodeHeaders } from "./hpack.js";

export const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

export const UNIMPLEMENTED = 12;
const OK = 0;
const CANCELLED = 1;
const UNKNOWN = 2;
const RESOURCE_EXHAUSTED = 8;
/** Not a gRPC status: the connection ended before the answer. */
export const DISCONNECTED = -1;

export class CallFailure {
  constructor(
    readonly status: number,
    readonly message: string,
  ) {}
}

export type Answer = Buffer | CallFailure;

/** The whole messages of a streaming call, and why it ended early if it did. */
export type Streamed = Readonly<{ messages: readonly Buffer[]; failure?: CallFailure }>;

const PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const HEADER_TABLE_SIZE = 1;
const MAX_CONCURRENT_STREAMS = 3;
const INITIAL_WINDOW_SIZE = 4;
const CANCEL_STREAM = 8;
const DEFAULT_WINDOW = 65_535;
const RECEIVE_WINDOW = 2 ** 30;
const PREFIX_SIZE = 5;
const EMPTY = Buffer.alloc(0);
const TOO_LARGE = new CallFailure(RESOURCE_EXHAUSTED, "the message is larger than the limit of 256 MiB");

/** Go's server pings after each request to measure bandwidth, but has only one ping out at a time. */
const PING_DELAY_MS = 1000;

type Stream = {
  id: number;
  readonly headers: Buffer;
  readonly request: Uint8Array;
  readonly done: (answer: Answer) => void;
  /** How many messages answer it. `ignored` keeps none, however much comes. */
  readonly answers: "one" | "many" | "ignored";
  /** Counts the prefix too. */
  sent: number;
  window: number;
  readonly chunks: Buffer[];
  received: number;
};

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

const setting = (id: number, value: number): Buffer => Buffer.concat([Buffer.of(0, id), uint32(value)]);

function requestHeaders(path: string): Buffer {
  const target = { ":method": "POST", ":scheme": "http", ":path": path, ":authority": "localhost" };
  return encodeHeaders({ ...target, "content-type": "application/grpc", te: "trailers" });
}

/**
 * gRPC calls on one connection. It frames HTTP/2 itself, because `node:http2` makes a duplex stream and three
 * header objects for each call, which would be most of the engine's cost for a resource.
 */
export class Channel {
  /** Why the connection ended. */
  failure: CallFailure | undefined;
  /** Settles when the server has spoken, or the connection has ended. */
  readonly ready: Promise<void>;

  private onReady = (): void => {};
  private readonly socket: Socket;
  private readonly writer = new FrameWriter((bytes) => this.socket.write(bytes));
  private readonly streams = new Map<number, Stream>();
  private readonly headersByPath = new Map<string, Buffer>();
  private readonly prefix = Buffer.alloc(PREFIX_SIZE);
  /** Streams that wait for a place or for window, oldest first. */
  private waiting: Stream[] = [];
  private nextId = 1;
  private maxStreams = Infinity;
  private window = DEFAULT_WINDOW;
  private streamWindow = DEFAULT_WINDOW;
  private unacknowledged = 0;
  /** Trailers whose CONTINUATION frames are still to come. */
  private trailers: Buffer[] | undefined;

  constructor(connect: (onread: OnReadOpts) => Socket) {
    this.ready = new Promise((resolve) => (this.onReady = resolve));
    const reader = new FrameReader(this.onFrame.bind(this));
    const buffer = Buffer.allocUnsafe(65_536);
    const callback = (length: number): boolean => {
      try {
        reader.push(buffer, length);
      } catch (error) {
        this.close(`the answer is not valid HTTP/2 (${messageOf(error)})`);
      }
      return true;
    };
    this.socket = connect({ buffer, callback });
    this.socket.on("error", (error) => this.close(error.message));
    this.socket.on("close", () => this.close("the connection was closed"));
    this.socket.write(PREFACE);
    const settings = [setting(HEADER_TABLE_SIZE, 0), setting(INITIAL_WINDOW_SIZE, RECEIVE_WINDOW)];
    this.writer.frame(SETTINGS, 0, 0, Buffer.concat(settings));
    this.writer.frame(WINDOW_UPDATE, 0, 0, uint32(RECEIVE_WINDOW - DEFAULT_WINDOW));
  }

  /** `done` is called once. */
  call(path: string, request: Uint8Array, done: (answer: Answer) => void): void {
    if (request.length > MAX_MESSAGE_BYTES) done(TOO_LARGE);
    else this.open(path, request, done, "one");
  }

  /** Calls a method that answers with any number of messages. `signal` ends it early. */
  stream(path: string, request: Uint8Array, signal?: AbortSignal): Promise<Streamed> {
    const cancelled = new CallFailure(CANCELLED, "the call was cancelled");
    if (this.failure || signal?.aborted) return Promise.resolve({ messages: [], failure: this.failure ?? cancelled });
    return new Promise((resolve) => {
      const cancel = (): void => stream && this.cancel(stream, cancelled);
      const done = (end: Answer): void => {
        signal?.removeEventListener("abort", cancel);
        resolve(messagesIn(stream?.chunks ?? [], end));
      };
      const stream = this.open(path, request, done, "many");
      signal?.addEventListener("abort", cancel);
    });
  }

  /** Calls a streaming method only so that its server never blocks. */
  drain(path: string): void {
    this.open(path, EMPTY, () => {}, "ignored");
  }

  close(reason: string): void {
    if (this.failure) return;
    this.failure = new CallFailure(DISCONNECTED, reason);
    this.socket.destroy();
    this.onReady();
    const unanswered = [...this.streams.values(), ...this.waiting.filter((stream) => stream.id === 0)];
    this.streams.clear();
    this.waiting = [];
    for (const stream of unanswered) stream.done(this.failure);
  }

  private open(
    path: string,
    request: Uint8Array,
    done: Stream["done"],
    answers: Stream["answers"],
  ): Stream | undefined {
    if (this.failure) return void done(this.failure);
    const headers = getOrCreate(this.headersByPath, path, () => requestHeaders(path));
    const stream: Stream = { id: 0, headers, request, done, answers, sent: 0, window: 0, chunks: [], received: 0 };
    if (!this.send(stream)) this.waiting.push(stream);
    return stream;
  }

  private cancel(stream: Stream, why: CallFailure): void {
    this.waiting = this.waiting.filter((other) => other !== stream);
    if (stream.id !== 0) this.writer.frame(RST_STREAM, 0, stream.id, uint32(CANCEL_STREAM));
    this.finish(stream, why);
  }

  /** Sends as much as the server's limits allow; true when nothing is left. */
  private send(stream: Stream): boolean {
    const { writer, prefix } = this;
    if (stream.id === 0) {
      if (this.streams.size >= this.maxStreams) return false;
      stream.id = this.nextId;
      stream.window = this.streamWindow;
      this.nextId += 2;
      this.streams.set(stream.id, stream);
      writer.frame(HEADERS, END_HEADERS, stream.id, stream.headers);
    }
    const { request } = stream;
    const total = PREFIX_SIZE + request.length;
    while (stream.sent < total) {
      const size = Math.min(total - stream.sent, MAX_PAYLOAD, this.window, stream.window);
      if (size < (stream.sent === 0 ? PREFIX_SIZE : 1)) return false;
      const end = stream.sent + size;
      writer.begin(DATA, end === total ? END_STREAM : 0, stream.id, size);
      if (stream.sent === 0) {
        prefix.writeUInt32BE(request.length, 1);
        writer.append(prefix);
      }
      writer.append(
        size === total ? request : request.subarray(Math.max(0, stream.sent - PREFIX_SIZE), end - PREFIX_SIZE),
      );
      stream.sent = end;
      stream.window -= size;
      this.window -= size;
    }
    return true;
  }

  private sendWaiting(): void {
    if (this.waiting.length === 0) return;
    this.waiting = this.waiting.filter(
      (stream) => (stream.id === 0 || this.streams.has(stream.id)) && !this.send(stream),
    );
  }

  private onFrame(type: number, flags: number, id: number, bytes: Buffer, start: number, end: number): void {
    const stream = this.streams.get(id);
    switch (type) {
      case DATA:
        this.unacknowledged += end - start;
        if (this.unacknowledged > RECEIVE_WINDOW / 2) {
          this.writer.frame(WINDOW_UPDATE, 0, 0, uint32(this.unacknowledged));
          this.unacknowledged = 0;
        }
        if (stream) this.onData(stream, bytes, start, end);
        return;
      case HEADERS:
      case CONTINUATION:
        if (!stream || !(type === HEADERS ? flags & END_STREAM : this.trailers)) return;
        // A unary call sends its message only when it succeeds, so the trailers matter only without one.
        if (stream.answers === "one" && stream.received > 0) return this.finish(stream, messageIn(stream));
        (this.trailers ??= []).push(Buffer.from(bytes.subarray(start, end)));
        if (flags & END_HEADERS) {
          this.finish(stream, failureIn(Buffer.concat(this.trailers)));
          this.trailers = undefined;
        }
        return;
      case WINDOW_UPDATE:
        if (id === 0) this.window += bytes.readUInt32BE(start);
        else if (stream) stream.window += bytes.readUInt32BE(start);
        return this.sendWaiting();
      case RST_STREAM:
        if (stream) this.finish(stream, new CallFailure(UNKNOWN, `the call was reset (${bytes.readUInt32BE(start)})`));
        return;
      case SETTINGS:
        if (!(flags & ACK)) this.onSettings(bytes.subarray(start, end));
        return;
      case PING:
        if (!(flags & ACK)) {
          const payload = Buffer.from(bytes.subarray(start, end));
          setTimeout(() => this.failure ?? this.writer.frame(PING, ACK, 0, payload), PING_DELAY_MS).unref();
        }
    }
  }

  private onData(stream: Stream, bytes: Buffer, start: number, end: number): void {
    if (start === end) return;
    if (stream.answers === "ignored") return this.writer.frame(WINDOW_UPDATE, 0, stream.id, uint32(end - start));
    stream.received += end - start;
    if (stream.received > MAX_MESSAGE_BYTES + PREFIX_SIZE) return this.cancel(stream, TOO_LARGE);
    const chunk = Buffer.allocUnsafe(end - start);
    bytes.copy(chunk, 0, start, end);
    stream.chunks.push(chunk);
  }

  private onSettings(payload: Buffer): void {
    for (let at = 0; at < payload.length; at += 6) {
      const id = payload.readUInt16BE(at);
      const value = payload.readUInt32BE(at + 2);
      if (id === MAX_CONCURRENT_STREAMS) this.maxStreams = value;
      if (id !== INITIAL_WINDOW_SIZE) continue;
      for (const stream of this.streams.values()) stream.window += value - this.streamWindow;
      this.streamWindow = value;
    }
    this.writer.frame(SETTINGS, ACK, 0, EMPTY);
    this.sendWaiting();
    this.onReady();
  }

  private finish(stream: Stream, answer: Answer): void {
    this.streams.delete(stream.id);
    this.sendWaiting();
    stream.done(answer);
  }
}

function messageIn({ chunks, received }: Stream): Answer {
  const bytes = (chunks.length === 1 ? chunks[0] : undefined) ?? Buffer.concat(chunks);
  const whole = received >= PREFIX_SIZE && bytes[0] === 0 && bytes.readUInt32BE(1) === received - PREFIX_SIZE;
  return whole ? bytes.subarray(PREFIX_SIZE) : new CallFailure(UNKNOWN, "the answer is not one whole message");
}

/** `end` is the status that closed the stream. */
function messagesIn(chunks: readonly Buffer[], end: Answer): Streamed {
  const bytes = Buffer.concat(chunks);
  const messages: Buffer[] = [];
  let at = 0;
  while (at + PREFIX_SIZE <= bytes.length && bytes[at] === 0) {
    const next = at + PREFIX_SIZE + bytes.readUInt32BE(at + 1);
    if (next > bytes.length) break;
    messages.push(bytes.subarray(at + PREFIX_SIZE, next));
    at = next;
  }
  if (end instanceof CallFailure && end.status !== OK) return { messages, failure: end };
  return at === bytes.length ? { messages } : { messages, failure: new CallFailure(UNKNOWN, "a message is cut short") };
}

function failureIn(trailers: Buffer): CallFailure {
  const headers = decodeHeaders(trailers);
  const message = unescape(headers.get("grpc-message") ?? "");
  return new CallFailure(Number(headers.get("grpc-status") ?? UNKNOWN), message || "the answer is empty");
}
