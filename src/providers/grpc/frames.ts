// HTTP/2 frames (RFC 9113).

export const DATA = 0;
export const HEADERS = 1;
export const RST_STREAM = 3;
export const SETTINGS = 4;
export const PING = 6;
export const WINDOW_UPDATE = 8;
export const CONTINUATION = 9;

export const END_STREAM = 1;
export const ACK = 1;
export const END_HEADERS = 4;
const PADDED = 8;
const PRIORITY = 32;

/** The largest payload that every peer accepts. */
export const MAX_PAYLOAD = 16_384;
const HEADER_SIZE = 9;
const BATCH_SIZE = 65_536;

/** Gathers frames, so that all the calls of one turn of the event loop cost one write. */
export class FrameWriter {
  private buffer = Buffer.allocUnsafe(BATCH_SIZE);
  private start = 0;
  private end = 0;
  private scheduled = false;

  constructor(private readonly write: (bytes: Uint8Array) => void) {}

  /** The payload must follow, through `append`. */
  begin(type: number, flags: number, stream: number, length: number): void {
    if (this.end + HEADER_SIZE + length > BATCH_SIZE) {
      this.flush();
      this.buffer = Buffer.allocUnsafe(BATCH_SIZE);
      this.start = this.end = 0;
    }
    this.buffer.writeUInt32BE((length << 8) | type, this.end);
    this.buffer[this.end + 4] = flags;
    this.end = this.buffer.writeUInt32BE(stream, this.end + 5);
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.flush();
    });
  }

  append(bytes: Uint8Array): void {
    this.buffer.set(bytes, this.end);
    this.end += bytes.length;
  }

  frame(type: number, flags: number, stream: number, payload: Uint8Array): void {
    this.begin(type, flags, stream, payload.length);
    this.append(payload);
  }

  private flush(): void {
    if (this.end > this.start) this.write(this.buffer.subarray(this.start, this.end));
    this.start = this.end;
  }
}

/** The payload is `bytes` from `start` to `end`, and is overwritten after the call. */
export type FrameHandler = (
  type: number,
  flags: number,
  stream: number,
  bytes: Buffer,
  start: number,
  end: number,
) => void;

/** Cuts what the socket delivers into frames. */
export class FrameReader {
  private rest: Buffer | undefined;

  constructor(private readonly onFrame: FrameHandler) {}

  push(chunk: Buffer, length: number): void {
    const bytes = this.rest ? Buffer.concat([this.rest, chunk.subarray(0, length)]) : chunk;
    const size = this.rest ? bytes.length : length;
    let at = 0;
    while (at + HEADER_SIZE <= size) {
      const lengthAndType = bytes.readUInt32BE(at);
      const next = at + HEADER_SIZE + (lengthAndType >>> 8);
      if (next > size) break;
      const type = lengthAndType & 0xff;
      const flags = bytes.readUInt8(at + 4);
      let start = at + HEADER_SIZE;
      const padding = type <= HEADERS && flags & PADDED ? bytes.readUInt8(start++) : 0;
      if (type === HEADERS && flags & PRIORITY) start += 5;
      this.onFrame(type, flags, bytes.readUInt32BE(at + 5) & 0x7fffffff, bytes, start, next - padding);
      at = next;
    }
    this.rest = at < size ? Buffer.from(bytes.subarray(at, size)) : undefined;
  }
}
