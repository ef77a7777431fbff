import { generateKeyPairSync, sign } from "node:crypto";

/** Both in PEM. */
export type Credentials = Readonly<{ cert: string; key: string }>;

const SEQUENCE = 0x30;
const SET = 0x31;
const INTEGER = 0x02;
const BIT_STRING = 0x03;
const OBJECT_ID = 0x06;
const UTF8_STRING = 0x0c;
const UTC_TIME = 0x17;
const GENERALIZED_TIME = 0x18;

/** One DER element of less than 256 bytes. */
function der(tag: number, ...parts: readonly Uint8Array[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([body.length < 0x80 ? Buffer.of(tag, body.length) : Buffer.of(tag, 0x81, body.length), body]);
}

function certificatePem(base64: string): string {
  const padded = Buffer.from(base64, "base64").toString("base64");
  return `-----BEGIN CERTIFICATE-----\n${padded.replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
}

/** A self-signed Ed25519 certificate. It needs no expiry: its key never leaves this process. */
export function makeCredentials(): Credentials {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const ed25519 = der(SEQUENCE, der(OBJECT_ID, Buffer.of(0x2b, 0x65, 0x70)));
  const commonName = der(OBJECT_ID, Buffer.of(0x55, 0x04, 0x03));
  const name = der(SEQUENCE, der(SET, der(SEQUENCE, commonName, der(UTF8_STRING, Buffer.from("localhost")))));
  const from = der(UTC_TIME, Buffer.from("700101000000Z"));
  const until = der(GENERALIZED_TIME, Buffer.from("99991231235959Z"));
  const subjectKey = publicKey.export({ type: "spki", format: "der" });
  const signed = der(SEQUENCE, der(INTEGER, Buffer.of(1)), ed25519, name, der(SEQUENCE, from, until), name, subjectKey);
  const certificate = der(SEQUENCE, signed, ed25519, der(BIT_STRING, Buffer.of(0), sign(null, signed, privateKey)));
  return {
    cert: certificatePem(certificate.toString("base64")),
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
