import type { AnyAuthMethod, AuthHandlerMiddleware, BaseAgent, Client, ParsedKey } from "ssh2";
import type { Certified } from "./agent.js";
import { algorithmOf, signWith } from "./keys.js";
import { strings, typeOfBlob } from "./wire.js";

const USERAUTH_REQUEST = 50;

export type Account = Readonly<{ user: string; password?: string; key?: ParsedKey; certificate?: Buffer }>;

/** The inner parts of the library that `offerCertificate` needs. Its version is pinned for their sake. */
type Transport = Readonly<{
  _kex: Readonly<{ sessionID: Buffer }>;
  _authsQueue: string[];
  _packetRW: Readonly<{
    write: Readonly<{ allocStart: number; alloc(size: number): Buffer; finalize(packet: Buffer): Buffer }>;
  }>;
  _cipher: Readonly<{ encrypt(packet: Buffer): void }>;
}>;

/** The library gives a key and its signature one name, and those of a certificate differ. So this sends the request. */
async function offerCertificate(client: Client, user: string, { certificate, sign }: Certified): Promise<void> {
  const { _protocol: transport } = client as Client & Readonly<{ _protocol: Transport }>;
  const method = [Buffer.of(USERAUTH_REQUEST), strings(user, "ssh-connection", "publickey"), Buffer.of(1)];
  const request = Buffer.concat([...method, strings(algorithmOf(typeOfBlob(certificate)), certificate)]);
  const signature = await sign(Buffer.concat([strings(transport._kex.sessionID), request]));
  const payload = Buffer.concat([request, strings(signature)]);
  const { write } = transport._packetRW;
  const packet = write.alloc(payload.length);
  packet.set(payload, write.allocStart);
  transport._authsQueue.push("publickey");
  transport._cipher.encrypt(write.finalize(packet));
}

/** Tries certificates, the key, the password and then the agent's keys, each only if the server takes its kind. */
export function authHandler(
  client: Client,
  { user: username, password, key, certificate }: Account,
  agent: Readonly<{ keys: BaseAgent; certificates: readonly Certified[] }> | undefined,
): AuthHandlerMiddleware {
  // Certificates follow "none", since the library takes their refusal for that of the last way that it was given.
  const ways: (AnyAuthMethod | Certified)[] = [{ type: "none", username }];
  if (key && certificate) ways.push({ certificate, sign: (data) => Promise.resolve(signWith(key, data)) });
  ways.push(...(agent?.certificates ?? []));
  if (key && !certificate) ways.push({ type: "publickey", username, key });
  if (password) {
    ways.push(
      { type: "password", username, password },
      {
        type: "keyboard-interactive",
        username,
        prompt: (_name, _text, _language, asked, finish) => finish(asked.map(() => password)),
      },
    );
  }
  if (agent) ways.push({ type: "agent", username, agent: agent.keys });

  return function tryNext(allowed: readonly string[] | null, partial, next): void {
    const way = ways.shift();
    if (!way) return void client.emit("error", new Error("it accepts none of the credentials"));
    const kind = "certificate" in way || way.type === "agent" ? "publickey" : way.type;
    const skip = (): void => tryNext(allowed, partial, next);
    if (allowed && !allowed.includes(kind)) skip();
    else if ("certificate" in way) offerCertificate(client, username, way).catch(skip);
    else next(way);
  };
}
