// SSH's encoding of data (RFC 4251), for the parts that the library leaves out: certificates.

export function uint32(number: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(number);
  return bytes;
}

/** Each with its length before it. */
export function strings(...parts: readonly (string | Buffer)[]): Buffer {
  return Buffer.concat(parts.flatMap((part) => [uint32(Buffer.byteLength(part)), Buffer.from(part)]));
}

/** Throws when the bytes end too soon. */
export class WireReader {
  at = 0;

  constructor(private readonly bytes: Buffer) {}

  get done(): boolean {
    return this.at === this.bytes.length;
  }

  take(length: number): Buffer {
    if (this.at + length > this.bytes.length) throw new Error("a message or a certificate is cut short");
    return this.bytes.subarray(this.at, (this.at += length));
  }

  uint32(): number {
    return this.take(4).readUInt32BE();
  }

  string(): Buffer {
    return this.take(this.uint32());
  }
}

/** The first whole message of a stream in which each has its length before it. */
export function firstMessage(received: Buffer): Buffer | undefined {
  const end = received.length >= 4 ? 4 + received.readUInt32BE() : Infinity;
  return end <= received.length ? received.subarray(4, end) : undefined;
}

/** A key, a certificate and a signature each begin with their type. */
export const typeOfBlob = (blob: Buffer): string => new WireReader(blob).string().toString();
