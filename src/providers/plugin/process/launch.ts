// Starts a provider and connects to it, by the handshake of go-plugin.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tmpdir } from "node:os";
import { codeOf, fail, messageOf } from "../../../base/diagnostic.js";
import type { Environment } from "../../../config/files.js";
import type { Channel } from "../../grpc/channel.js";
import { isProtocol, type Protocol, type ProviderBinary } from "../../locator.js";
import type { StartOptions } from "../../provider.js";
import { within } from "../../within.js";
import { CallLog, parseEntry } from "../calls/call-log.js";
import { debugLog, type LogListener } from "../debug-log.js";
import { connected, socketAddress, START_LIMIT_MS, type Plugin } from "../plugin.js";
import { makeCredentials, type Credentials } from "./certificate.js";
import { tunedEnvironment } from "./environment.js";
import { ProviderProcess } from "./process.js";
import { removeSocketDir } from "./reaper.js";

/** Aborting `signal` ends a process that has not finished starting. */
export type LaunchOptions = Readonly<{
  dir: string;
  env: Environment;
  watchLog: boolean;
  takeLog?: StartOptions["takeLog"];
  signal: AbortSignal;
  onLog?: LogListener;
}>;

type Link = Readonly<{ channel: Channel; protocol: Protocol }>;

const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const HANDSHAKE = /^1\|(\d+)\|(unix|tcp)\|([^|]+)\|grpc\|([^|]+)/;
const SHUTDOWN_LIMIT_MS = 250;
/** A socket's whole path must fit in about 100 bytes. */
const MAX_TEMP_DIR_BYTES = 64;

let credentials: Credentials | undefined;

function makeSocketDir(): string {
  const fits = process.platform === "win32" || Buffer.byteLength(tmpdir()) <= MAX_TEMP_DIR_BYTES;
  try {
    return mkdtempSync(join(fits ? tmpdir() : "/tmp", "rewild-"));
  } catch (error) {
    return fail(
      "provider-not-started",
      "Cannot start the provider",
      `It needs a temporary folder for its socket: ${messageOf(error)}`,
    );
  }
}

/** Gives the connection, or why there is none. */
async function shakeHands(child: ProviderProcess, client: Credentials, signal: AbortSignal): Promise<Link | string> {
  // Node's TLS loads while the provider starts.
  const { pinnedChannel } = await import("./pinned-channel.js");
  if (signal.aborted) return "The run ended first.";
  const line = await within(START_LIMIT_MS, Promise.race([child.firstLine, child.exited.then(() => null)]));
  if (line === undefined) return child.withLog("It said nothing for a minute.");
  if (line === null) return child.explainLoss();

  const [, version, network = "", address = "", serverCertificate = ""] = HANDSHAKE.exec(line) ?? [];
  const protocol = Number(version);
  if (!isProtocol(protocol)) {
    return child.withLog(`It does not offer plugin protocol 5 or 6. It said: ${line.slice(0, 200)}`);
  }
  const target = socketAddress(network, address);
  if (!target) return `It listens at ${address}, which has no valid port.`;

  const channel = pinnedChannel(target, client, Buffer.from(serverCertificate, "base64"));
  void child.exited.then(() => channel.close("the provider ended"));
  await connected(channel, signal);
  if (channel.failure) return child.withLog(`Connecting to it failed: ${channel.failure.message}.`);
  // An old provider chooses its own place for the socket.
  if (network === "unix") rmSync(address, { force: true });
  channel.drain("/plugin.GRPCStdio/StreamStdio");
  return { channel, protocol };
}

async function shutDown(child: ProviderProcess, channel: Channel): Promise<void> {
  // The call may never be answered.
  channel.call("/plugin.GRPCController/Shutdown", new Uint8Array(), () => {});
  await within(SHUTDOWN_LIMIT_MS, child.exited);
  await child.kill();
}

/** Runs a provider's binary, whose checksum the caller has verified, and connects to it with mutual TLS. */
export async function launch({ source, path }: ProviderBinary, options: LaunchOptions): Promise<Plugin> {
  const { dir, watchLog, takeLog, signal } = options;
  const refuse = (why: string): never =>
    fail("provider-not-started", "Cannot start the provider", `${source} (${path}) did not start. ${why}`);
  const client = (credentials ??= makeCredentials());
  const socketDir = makeSocketDir();
  const env = {
    ...tunedEnvironment(source, options),
    TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
    PLUGIN_PROTOCOL_VERSIONS: "5,6",
    PLUGIN_CLIENT_CERT: client.cert,
    PLUGIN_UNIX_SOCKET_DIR: socketDir,
  };
  const callLog = watchLog ? new CallLog() : undefined;
  const echo = takeLog ? undefined : debugLog(source, options.env, options.onLog);
  const onLogLine = (line: string): void => {
    callLog?.add(line);
    echo?.(line);
    const entry = takeLog && parseEntry(line);
    if (entry) takeLog(entry);
  };

  try {
    // Node's message for a bad environment quotes the value, which may be a secret.
    const child = await ProviderProcess.start(path, { dir, env, socketDir, onLogLine }).catch((error: unknown) =>
      refuse(`It could not be run (${codeOf(error) ?? "for an unknown reason"}).`),
    );
    const abort = (): void => void child.kill();
    signal.addEventListener("abort", abort);
    const link = await shakeHands(child, client, signal).finally(() => signal.removeEventListener("abort", abort));
    if (typeof link === "string") return await child.kill().then(() => refuse(link));
    return {
      ...link,
      pid: child.pid,
      callLog,
      explainLoss: () => child.explainLoss(),
      close: () => shutDown(child, link.channel),
    };
  } finally {
    // The one connection is made, so the socket needs no name any more.
    removeSocketDir(socketDir);
  }
}
