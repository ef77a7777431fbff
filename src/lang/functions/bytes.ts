import { isUtf8 } from "node:buffer";
import { refusal } from "./function.js";

/** Strict, as the stock engines are: the standard alphabet with its padding. Only line ends are skipped. */
export function fromBase64(text: string): Buffer {
  const joined = text.replace(/[\r\n]/g, "");
  if (joined.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(joined)) throw refusal("this is not valid base64", 0);
  return Buffer.from(joined, "base64");
}

export function fromUtf8(bytes: Buffer, otherwise: string): string {
  if (!isUtf8(bytes)) throw refusal(otherwise, 0);
  return bytes.toString();
}
