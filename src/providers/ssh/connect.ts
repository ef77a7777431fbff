// One try at reaching a host, through a proxy and a bastion if there are any.
import { addAbortSignal, type Duplex } from "node:stream";
import ssh2, { type Client, type ServerHostKeyAlgorithm } from "ssh2";
import { codeOf, messageOf } from "../../base/diagnostic.js";
import { agentCertificates, openAgent, type AgentSettings } from "./agent.js";
import { askForCertificate } from "./host-certificate.js";
import { certifiedHostKey } from "./keys.js";
import { authHandler, type Account } from "./sign-in.js";
import { openSocket, type Endpoint, type Proxy } from "./socket.js";
import { typeOfBlob } from "./wire.js";

const KEEPALIVE = { keepaliveInterval: 5000, keepaliveCountMax: 24 };

/** `hostKeys` are the host's own, or those of authorities that certify it. With none, any host is believed. */
export type Hop = Endpoint & Account & Readonly<{ hostKeys: readonly Buffer[] }>;

export type Route = Readonly<{ target: Hop; bastion?: Hop; proxy?: Proxy; agent?: AgentSettings }>;

class WrongHostKey extends Error {
  constructor() {
    super("its key is not the one given, nor certified by it");
  }
}

/** A host has keys of several types, and shows the first that is asked for. */
function algorithmsFor(keys: readonly Buffer[]): ServerHostKeyAlgorithm[] {
  const types = keys.map((key) => typeOfBlob(key));
  const all = [
    "ssh-ed25519",
    "ecdsa-sha2-nistp256",
    "ecdsa-sha2-nistp384",
    "ecdsa-sha2-nistp521",
    "rsa-sha2-512",
    "rsa-sha2-256",
    "ssh-rsa",
  ] as const;
  const isWanted = (name: string): number => Number(types.includes(name.replace(/^rsa-.*/, "ssh-rsa")));
  return [...all].sort((a, b) => isWanted(b) - isWanted(a));
}

async function handshake(sock: Duplex, hop: Hop, settings: AgentSettings | undefined): Promise<Client> {
  // An agent that is gone is one way less to sign in.
  const certificates = settings ? await agentCertificates(settings).catch(() => undefined) : undefined;
  const agent = settings && certificates && { keys: openAgent(settings), certificates };
  const client = new ssh2.Client();
  return new Promise((resolve, reject) => {
    const hostVerifier = (key: Buffer): boolean => {
      const isKnown = hop.hostKeys.length === 0 || hop.hostKeys.some((one) => one.equals(key));
      if (!isKnown) reject(new WrongHostKey());
      return isKnown;
    };
    const hungUp = (): void => reject(new Error("it hung up"));
    if (sock.destroyed) return hungUp();
    // The library goes on to the next key after an error of the agent.
    client.on("error", (error) => error.level === "agent" || reject(error)).on("close", hungUp);
    client.on("ready", () => resolve(client));
    client.connect({
      ...{ sock, username: hop.user, agent: agent?.keys, hostVerifier, readyTimeout: 0, ...KEEPALIVE },
      algorithms: { serverHostKey: algorithmsFor(hop.hostKeys) },
      authHandler: authHandler(client, hop, agent),
    });
  });
}

/** The host's key is checked before any credential is sent. */
async function signIn(open: () => Promise<Duplex>, hop: Hop, agent: AgentSettings | undefined): Promise<Client> {
  try {
    return await handshake(await open(), hop, agent);
  } catch (error) {
    if (!(error instanceof WrongHostKey)) throw error;
    const certificate = await askForCertificate(await open()).catch(() => undefined);
    const key = certificate && certifiedHostKey(certificate, hop.host, hop.hostKeys);
    if (!key) throw error;
    return handshake(await open(), { ...hop, hostKeys: [key] }, agent);
  }
}

function forward(bastion: Client, { host, port }: Endpoint): Promise<Duplex> {
  return new Promise((resolve, reject) =>
    bastion.forwardOut("127.0.0.1", 0, host, port, (error, channel) => (error ? reject(error) : resolve(channel))),
  );
}

/** All that this opens is closed when `signal` aborts, during the try or after it. */
export async function connectTo({ target, bastion, proxy, agent }: Route, signal: AbortSignal): Promise<Client> {
  const direct = (hop: Hop) => async (): Promise<Duplex> =>
    addAbortSignal(
      signal,
      (await openSocket(hop, proxy, signal)).on("error", () => undefined),
    );
  if (!bastion) return signIn(direct(target), target, agent);
  const first = await signIn(direct(bastion), bastion, agent).catch((error: unknown) => {
    throw new Error(`at the bastion, ${reasonOf(error)}`);
  });
  return signIn(() => forward(first, target), target, agent);
}

/** A system error's own text has the address in it, which may be a secret. */
export const reasonOf = (error: unknown): string => codeOf(error) ?? messageOf(error);
