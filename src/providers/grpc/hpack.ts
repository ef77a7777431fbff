// The part of HPACK (RFC 7541) that a client needs once it has turned the peer's dynamic table off.

/** The canonical Huffman code, as the symbols of each code length. Longer codes are for bytes that gRPC escapes. */
const SYMBOLS_BY_LENGTH: Readonly<Record<number, string>> = {
  5: "012aceiost",
  6: " %-./3456789=A_bdfghlmnpru",
  7: ":BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz",
  8: "&*,;XZ",
  10: '!"()?',
  11: "'+|",
  12: "#>",
  13: "\0$@[]~",
  14: "^}",
  15: "<`{",
  19: "\\",
};

function decodeHuffman(bytes: Buffer): string {
  let text = "";
  let length = 0;
  // The code read so far, counted from the first code of its length.
  let rank = 0;
  for (const byte of bytes) {
    for (let bit = 7; bit >= 0; bit--) {
      rank = rank * 2 + ((byte >> bit) & 1);
      const symbols = SYMBOLS_BY_LENGTH[++length] ?? "";
      if (rank < symbols.length) {
        text += symbols.charAt(rank);
        rank = length = 0;
      } else rank -= symbols.length;
    }
  }
  return text;
}

/** The headers whose names are spelt out, which is all of gRPC's own. */
export function decodeHeaders(block: Buffer): Map<string, string> {
  const headers = new Map<string, string>();
  let at = 0;

  const integer = (prefixMask: number): number => {
    let value = block.readUInt8(at++) & prefixMask;
    for (let scale = 1, more = value === prefixMask; more; scale *= 128) {
      const byte = block.readUInt8(at++);
      value += (byte & 0x7f) * scale;
      more = byte >= 0x80;
    }
    return value;
  };
  const text = (): string => {
    const compressed = block.readUInt8(at) >= 0x80;
    const length = integer(0x7f);
    const bytes = block.subarray(at, (at += length));
    return compressed ? decodeHuffman(bytes) : bytes.toString("latin1");
  };

  while (at < block.length) {
    const first = block.readUInt8(at);
    if (first >= 0x80) integer(0x7f);
    else if ((first & 0xe0) === 0x20) integer(0x1f);
    else if (integer(first >= 0x40 ? 0x3f : 0x0f) === 0) headers.set(text(), text());
    else text();
  }
  return headers;
}

/** Names and values must be ASCII, and shorter than 127 bytes. */
export function encodeHeaders(headers: Readonly<Record<string, string>>): Buffer {
  const sized = (text: string): string => String.fromCharCode(text.length) + text;
  const fields = Object.entries(headers).map(([name, value]) => `\0${sized(name)}${sized(value)}`);
  return Buffer.from(fields.join(""), "latin1");
}
