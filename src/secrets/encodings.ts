// The forms that a secret takes on its way through functions, providers and servers.
import { gunzipSync } from "node:zlib";

/** A shorter secret turns up inside other texts by chance. */
export const SHORTEST_COPY = 6;

/** The lines of a longer secret, such as a key, are hidden one by one from this length. */
const SHORTEST_LINE = 12;

const BASE64 = /^[A-Za-z0-9+/]{8,}={0,2}$/;
const GZIP_IN_BASE64 = "H4sI";
const MOST_UNPACKED_BYTES = 16 * 2 ** 20;

/** Inside a longer text, as in a Basic header, a secret has one of three encodings. Its neighbours decide the ends. */
function base64Cores(secret: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(" ".repeat(offset) + secret);
    return bytes.toString("base64").slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}

/** The ways in which a secret may be repeated. */
export function spellings(secret: string): string[] {
  if (secret.length < SHORTEST_COPY) return [secret];
  const quoted = JSON.stringify(secret).slice(1, -1);
  const goQuoted = quoted.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
  const inQuery = new URLSearchParams({ s: secret }).toString().slice(2);
  const goInQuery = inQuery.replaceAll("*", "%2A").replaceAll("%7E", "~");
  const inPath = inQuery.replaceAll("+", "%20");
  const lines = secret.split("\n").map((line) => line.trim());
  return [
    ...[secret, quoted, goQuoted, inQuery, goInQuery, inPath, inPath.replaceAll("%2F", "/")],
    ...[secret.toLowerCase(), secret.toUpperCase(), Buffer.from(secret).toString("base64"), ...base64Cores(secret)],
    ...lines.filter((line) => line.length >= SHORTEST_LINE),
  ];
}

function unpacked(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes, { maxOutputLength: MOST_UNPACKED_BYTES });
  } catch {
    return bytes;
  }
}

/** A text, and what it stands for if it is all base64, as from `base64gzip` or `textencodebase64`. */
export function readings(text: string): string[] {
  if (!BASE64.test(text)) return [text];
  const bytes = Buffer.from(text, "base64");
  const plain = text.startsWith(GZIP_IN_BASE64) ? unpacked(bytes) : bytes;
  return [text, plain.toString(), ...(plain.includes(0) ? [plain.toString("utf16le")] : [])];
}
