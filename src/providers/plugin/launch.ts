import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { fail, messageOf } from "../../diagnostics/diagnostic.js";
import { readLines } from "../lines.js";
import type { ProviderBinary } from "../locator.js";
import { CallLog } from "./call-log.js";
import { makeCredentials, type Credentials } from "./certificate.js";
import { CrashLog } from "./crash-log.js";
import { debugLog, type LogListener } from "./debug-log.js";
import { tunedEnvironment, type Environment } from "./environment.js";
import { isProtocol, socketAddress, type Plugin } from "./plugin.js";
import { reapOnExit, removeSocketDir } from "./reaper.js";
import { within } from "./within.js";

/** Aborting `signal` ends a process that has not finished starting. */
export type LaunchOptions = Readonly<{
  dir: string;
  env: Environment;
  watchLog: boolean;
  signal: AbortSignal;
  onLog?: LogListener;
}>;

const MAGIC_COOKIE = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const HANDSHAKE = /^1\|(\d+)\|(unix|tcp)\|([^|]+)\|grpc\|([^|]+)/;
const START_LIMIT_MS = 60_000;
const SHUTDOWN_LIMIT_MS = 250;
const LAST_WORDS_LIMIT_MS = 1000;
/** A socket's whole path must fit in about 100 bytes. */
const MAX_TEMP_DIR_BYTES = 64;

let credentials: Credentials | undefined;

function makeSocketDir(): string {
  const fits = process.platform === "win32" || Buffer.byteLength(tmpdir()) <= MAX_TEMP_DIR_BYTES;
  try {
    return mkdtempSync(join(fits ? tmpdir() : "/tmp", "rewild-"));
  } catch (error) {
    return fail("Cannot start the provider", `It needs a temporary folder for its socket: ${messageOf(error)}`);
  }
}

/** Runs a provider's binary, whose checksum the caller has verified, and connects to it with mutual TLS. */
export async function launch(
  binary: ProviderBinary,
  { dir, env, watchLog, signal, onLog }: LaunchOptions,
): Promise<Plugin> {
  const client = (credentials ??= makeCredentials());
  const socketDir = makeSocketDir();
  const child = spawn(binary.path, [], {
    cwd: dir,
    env: {
      ...tunedEnvironment(binary.source, env, watchLog),
      TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE,
      PLUGIN_PROTOCOL_VERSIONS: "5,6",
      PLUGIN_CLIENT_CERT: client.cert,
      PLUGIN_UNIX_SOCKET_DIR: socketDir,
    },
    stdio: ["ignore", "pipe", "pipe"],
    // Providers ignore Ctrl-C, but not the SIGTERM that a CI runner sends to a whole process group.
    // On a terminal they stay in its session, where a credential helper can prompt.
    detached: process.platform !== "win32" && !isatty(0),
    windowsHide: true,
  });
  if (child.pid !== undefined) reapOnExit(child, socketDir);
  const exited = new Promise<string>((resolve) => {
    child.on("error", (error) => resolve(`The process could not be run: ${error.message}.`));
    child.on("exit", (code, cause) => resolve(`The process ${cause ? `got ${cause}` : `exited with code ${code}`}.`));
  });
  const logEnded = new Promise((resolve) => child.stderr.on("close", resolve));

  const crashLog = new CrashLog();
  const callLog = watchLog ? new CallLog() : undefined;
  const echo = debugLog(binary.source, env, onLog);
  readLines(child.stderr, (line) => {
    crashLog.add(line);
    callLog?.add(line);
    echo?.(line);
  });

  const kill = async (): Promise<void> => {
    child.kill("SIGKILL");
    await exited;
    // A program that the provider started may hold the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const withLog = (text: string): string => (crashLog.text() ? `${text} Its log ends:\n\n${crashLog.text()}` : text);
  const explainLoss = async (): Promise<string> => {
    await within(LAST_WORDS_LIMIT_MS, Promise.all([exited, logEnded]));
    await kill();
    return withLog(await exited);
  };
  const refuse = async (why: string): Promise<never> => {
    await kill();
    return fail("Cannot start the provider", `${binary.source} (${binary.path}) did not start. ${why}`);
  };

  const abort = (): void => void kill();
  signal.addEventListener("abort", abort);
  try {
    const firstLine = new Promise<string>((resolve) => readLines(child.stdout, resolve));
    // Node's TLS loads while the provider starts.
    const { pinnedChannel } = await import("./pinned-channel.js");
    const line = await within(START_LIMIT_MS, Promise.race([firstLine, exited.then(() => null)]));
    if (line === undefined) return await refuse(withLog("It said nothing for a minute."));
    if (line === null) return await refuse(await explainLoss());

    const [, version, network = "", address = "", serverCertificate = ""] = HANDSHAKE.exec(line) ?? [];
    const protocol = Number(version);
    if (!isProtocol(protocol)) {
      return await refuse(withLog(`It does not offer plugin protocol 5 or 6. It said: ${line.slice(0, 200)}`));
    }
    const channel = pinnedChannel(socketAddress(network, address), client, Buffer.from(serverCertificate, "base64"));
    void exited.then(() => channel.close("the provider ended"));
    await channel.ready;
    if (channel.failure) return await refuse(withLog(`Connecting to it failed: ${channel.failure.message}.`));
    // An old provider chooses its own place for the socket.
    if (network === "unix") rmSync(address, { force: true });
    channel.drain("/plugin.GRPCStdio/StreamStdio");

    let explanation: Promise<string> | undefined;
    return {
      channel,
      protocol,
      pid: child.pid,
      callLog,
      explainLoss: () => (explanation ??= explainLoss()),
      async close() {
        channel.call("/plugin.GRPCController/Shutdown", new Uint8Array(), () => {});
        await within(SHUTDOWN_LIMIT_MS, exited);
        await kill();
      },
    };
  } finally {
    signal.removeEventListener("abort", abort);
    // The one connection is made, so the socket needs no name any more.
    removeSocketDir(socketDir);
  }
}
