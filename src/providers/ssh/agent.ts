import { readFileSync } from "node:fs";
import { connect } from "node:net";
import ssh2, { type BaseAgent, type ParsedKey } from "ssh2";
import { CERTIFICATE_ENDING, parseKey } from "./keys.js";
import { firstMessage, strings, typeOfBlob, uint32, WireReader } from "./wire.js";

const [REQUEST_IDENTITIES, IDENTITIES, SIGN_REQUEST, SIGNATURE] = [11, 12, 13, 14];
const RSA_SHA2_256 = 2;

/** `socket` is its path. `identity` is the comment or the file of the key to offer first. */
export type AgentSettings = Readonly<{ socket: string; identity?: string; identityPath?: string }>;

/** A certificate, and a way to prove that its key is ours. */
export type Certified = Readonly<{ certificate: Buffer; sign: (data: Buffer) => Promise<Buffer> }>;

async function ask({ socket }: AgentSettings, request: Buffer, expected: number): Promise<WireReader> {
  const agent = connect(socket);
  agent.write(strings(request));
  let received = Buffer.alloc(0);
  for await (const chunk of agent as AsyncIterable<Buffer>) {
    const answer = firstMessage((received = Buffer.concat([received, chunk])));
    if (answer?.[0] === expected) return new WireReader(answer.subarray(1));
    if (answer) break;
  }
  throw new Error("the SSH agent refused");
}

/** The library passes over these. */
export async function agentCertificates(settings: AgentSettings): Promise<Certified[]> {
  const answer = await ask(settings, Buffer.of(REQUEST_IDENTITIES), IDENTITIES);
  const found: Certified[] = [];
  for (let left = answer.uint32(); left > 0; left--) {
    const [certificate] = [answer.string(), answer.string()];
    const type = typeOfBlob(certificate);
    const flags = uint32(type.startsWith("ssh-rsa") ? RSA_SHA2_256 : 0);
    const request = (data: Buffer): Buffer =>
      Buffer.concat([Buffer.of(SIGN_REQUEST), strings(certificate, data), flags]);
    if (type.endsWith(CERTIFICATE_ENDING))
      found.push({ certificate, sign: async (data) => (await ask(settings, request(data), SIGNATURE)).string() });
  }
  return found;
}

function keyInFile(path: string): Buffer | undefined {
  try {
    return parseKey(readFileSync(path))?.getPublicSSH();
  } catch {
    return undefined;
  }
}

/** A server hangs up after a few wrong keys, so the one that is named comes first. */
export function openAgent({ socket, identity, identityPath = "" }: AgentSettings): BaseAgent {
  const agent = new ssh2.OpenSSHAgent(socket);
  if (!identity) return agent;
  const wanted = keyInFile(identityPath) ?? keyInFile(`${identityPath}.pub`);
  const isNamed = (key: ParsedKey): boolean => key.comment.endsWith(identity) || !!wanted?.equals(key.getPublicSSH());
  const list = agent.getIdentities.bind(agent);
  agent.getIdentities = (done) =>
    list((error, keys = []) => {
      const parsed = keys.filter((key) => typeof key === "object" && "getPublicSSH" in key);
      done(
        error,
        parsed.sort((a, b) => Number(isNamed(b)) - Number(isNamed(a))),
      );
    });
  return agent;
}
