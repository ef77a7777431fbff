// The library cannot ask for a host's certificate, so a connection of its own does, as `ssh-keyscan -c` would.
// Nothing on it is trusted: a certificate proves itself, and the real connection then demands the key that it names.
import { randomBytes } from "node:crypto";
import type { Duplex } from "node:stream";
import { CERTIFICATE_ALGORITHMS } from "./keys.js";
import { firstMessage, strings, WireReader } from "./wire.js";

const [KEXINIT, KEX_ECDH_INIT, KEX_ECDH_REPLY] = [20, 30, 31];
const CIPHERS = "chacha20-poly1305@openssh.com,aes256-gcm@openssh.com,aes128-gcm@openssh.com,aes256-ctr,aes128-ctr";
const MACS = "hmac-sha2-256-etm@openssh.com,hmac-sha2-512-etm@openssh.com,hmac-sha2-256,hmac-sha2-512";
const MAX_BYTES = 1 << 18;

function packet(kind: number, ...parts: Buffer[]): Buffer {
  const payload = Buffer.concat([Buffer.of(kind), ...parts]);
  const padding = 16 - ((payload.length + 5) % 8);
  return strings(Buffer.concat([Buffer.of(padding), payload, Buffer.alloc(padding)]));
}

/** Undefined when the host has none. It ends the socket. */
export async function askForCertificate(socket: Duplex): Promise<Buffer | undefined> {
  const exchanges = "curve25519-sha256,curve25519-sha256@libssh.org";
  const offer = strings(exchanges, CERTIFICATE_ALGORITHMS.join(), CIPHERS, CIPHERS, MACS, MACS, "none", "none", "", "");
  socket.write("SSH-2.0-rewild\r\n");
  socket.write(packet(KEXINIT, randomBytes(16), offer, Buffer.alloc(5)));
  socket.write(packet(KEX_ECDH_INIT, strings(randomBytes(32))));
  let received = Buffer.alloc(0);
  for await (const chunk of socket as AsyncIterable<Buffer>) {
    received = Buffer.concat([received, chunk]);
    const greeting = /^SSH-[^\n]*\n/m.exec(received.toString("latin1"));
    let rest = received.subarray(greeting ? greeting.index + greeting[0].length : received.length);
    for (let message = firstMessage(rest); message; message = firstMessage(rest)) {
      if (message[1] === KEX_ECDH_REPLY) return new WireReader(message.subarray(2)).string();
      rest = rest.subarray(4 + message.length);
    }
    if (received.length > MAX_BYTES) break;
  }
  return undefined;
}
