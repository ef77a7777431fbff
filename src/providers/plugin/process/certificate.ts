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
const ECDSA_WITH_SHA256 = Buffer.of(0x2a, 0x86, 0x48, 0xce, 0x3d, 0x04, 0x03, 0x02);

/** One DER element of less than 64 KiB. */
function der(tag: number, ...parts: readonly Uint8Array[]): Buffer {
  const body = Buffer.concat(parts);
  const size = body.length < 0x100 ? [body.length] : [body.length >> 8, body.length & 0xff];
  return Buffer.concat([Buffer.of(tag, ...(body.length < 0x80 ? [] : [0x80 + size.length]), ...size), body]);
}

function certificatePem(base64: string): string {
  const padded = Buffer.from(base64, "base64").toString("base64");
  return `-----BEGIN CERTIFICATE-----\n${padded.replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`;
}

/**
 * A self-signed certificate, which needs no expiry: its key never leaves this process.
 * It is on P-256, since providers built before Go 1.13 refuse Ed25519, and an RSA key is slow to make.
 */
export function makeCredentials(): Credentials {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const algorithm = der(SEQUENCE, der(OBJECT_ID, ECDSA_WITH_SHA256));
  const commonName = der(OBJECT_ID, Buffer.of(0x55, 0x04, 0x03));
  const name = der(SEQUENCE, der(SET, der(SEQUENCE, commonName, der(UTF8_STRING, Buffer.from("localhost")))));
  const from = der(UTC_TIME, Buffer.from("700101000000Z"));
  const until = der(GENERALIZED_TIME, Buffer.from("99991231235959Z"));
  const subjectKey = publicKey.export({ type: "spki", format: "der" });
  const signed = der(
    SEQUENCE,
    der(INTEGER, Buffer.of(1)),
    algorithm,
    name,
    der(SEQUENCE, from, until),
    name,
    subjectKey,
  );
  const certificate = der(
    SEQUENCE,
    signed,
    algorithm,
    der(BIT_STRING, Buffer.of(0), sign("sha256", signed, privateKey)),
  );
  return {
    cert: certificatePem(certificate.toString("base64")),
    key: privateKey.export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
