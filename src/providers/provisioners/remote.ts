// The `remote-exec` and `file` provisioners.
import { randomInt } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import { basename, posix } from "node:path";
import { pathIn } from "../../backends/remote.js";
import { quoteWord } from "../../base/wording.js";
import { entryOf, isSequence, textIn, type Value } from "../../values/value.js";
import { readLines } from "../lines.js";
import type { Hop } from "../ssh/connect.js";
import { RemoteHost } from "../ssh/host.js";
import { upload, type ScpSender } from "../ssh/scp.js";
import { formatEndpoint } from "../ssh/socket.js";
import { within } from "../within.js";
import { readConnection, type Connection } from "./connection.js";
import type { ProvisionerOptions } from "./provisioner.js";

const WIPE_LIMIT_MS = 10_000;
/** Programs such as sudo want a terminal, and its end also ends the script. */
const TERMINAL = { term: "xterm", cols: 80, rows: 40, modes: { ECHO: 0 } } as const;

type Session = Connection & Readonly<{ host: RemoteHost }>;

function quote({ isWindows }: Connection, path: string): string {
  // A path must not pass for an option.
  const word = path.startsWith("-") ? `./${path}` : path;
  if (!isWindows) return quoteWord(word);
  if (/["%\p{Cc}]/u.test(word)) throw new Error("A path on a Windows host cannot hold a quote or a percent sign.");
  return /^[\w:./\\-]+$/.test(word) ? word : `"${word.replace(/\\+$/, "$&$&")}"`;
}

function uploadAs(
  session: Session,
  path: string,
  flags: string,
  send: (sender: ScpSender, name: string) => Promise<void>,
): Promise<void> {
  const slashed = session.isWindows ? path.replaceAll("\\", "/") : path;
  const command = `scp ${flags} ${quote(session, posix.dirname(slashed))}`;
  return upload(session.host, command, (sender) => send(sender, posix.basename(slashed)));
}

function describeHop({ user, hostKeys, ...endpoint }: Hop): string {
  return `${user}@${formatEndpoint(endpoint)} (host key ${hostKeys.length > 0 ? "checked" : "not checked"})`;
}

async function withSession(options: ProvisionerOptions, work: (session: Session) => Promise<void>): Promise<void> {
  const { signal, onLine } = options;
  if (!options.connection) throw new Error("It needs a connection block, in itself or in its resource.");
  const connection = readConnection(options);
  const { target, bastion } = connection.route;
  const onRetry = (reason: string): void => onLine(`Not connected yet: ${reason}`);
  const host = new RemoteHost(connection.route, { timeoutMs: connection.timeoutMs, signal, onRetry });
  const isSecret = ["host", "port", "user"].some((name) =>
    ["", "bastion_"].some((prefix) => entryOf(options.connection, prefix + name)?.marks),
  );
  const where = isSecret ? "" : ` to ${describeHop(target)}${bastion ? `, through ${describeHop(bastion)}` : ""}`;
  onLine(`Connecting over SSH${where}...`);
  try {
    await host.connect();
    onLine("Connected!");
    await work({ ...connection, host });
  } finally {
    host.close();
  }
}

async function scriptsOf(config: Value, options: ProvisionerOptions): Promise<Buffer[]> {
  const [inline, script, scripts] = ["inline", "script", "scripts"].map((name) => entryOf(config, name));
  const list = [inline, scripts].find((one) => one && isSequence(one));
  const texts = (list && isSequence(list) ? list.items : [script]).map(textIn);
  if (!texts.every((text) => text !== undefined && text !== ""))
    throw new Error("A command or a script's path is empty.");
  if (list === inline) return [Buffer.from(texts.map((line) => `${line}\n`).join(""))];
  return Promise.all(texts.map((path) => readFile(pathIn(options, path ?? ""))));
}

async function runScript(session: Session, script: Buffer, onLine: (line: string) => void): Promise<void> {
  const { host, isWindows, scriptPath } = session;
  const path = scriptPath.replaceAll("%RAND%", `${randomInt(2 ** 31)}`);
  // It may hold secrets, so only its user may read it, and it is emptied afterwards.
  const put = (content: Buffer): Promise<void> =>
    uploadAs(session, path, "-pt", (sender, name) => sender.bytes(name, content, "0700"));
  const needsShebang = !isWindows && script.toString("latin1", 0, 2) !== "#!";
  await put(needsShebang ? Buffer.concat([Buffer.from("#!/bin/sh\n"), script]) : script);
  const command = quote(session, isWindows || path.includes("/") ? path : `./${path}`);
  const { channel, ended } = await host.start(command, isWindows ? {} : { pty: TERMINAL });
  readLines(channel, onLine);
  readLines(channel.stderr, onLine);
  const status = await ended;
  // The script may have restarted the host.
  if (host.isConnected)
    await within(
      WIPE_LIMIT_MS,
      put(Buffer.alloc(0)).catch(() => undefined),
    );
  if (status === undefined) throw new Error("The connection was lost before the script ended.");
  if (status !== 0)
    throw new Error(`The script ended with ${typeof status === "number" ? "exit status" : "signal"} ${status}.`);
}

export async function runRemoteExec(config: Value, options: ProvisionerOptions): Promise<void> {
  const scripts = await scriptsOf(config, options);
  await withSession(options, async (session) => {
    for (const script of scripts) await runScript(session, script, options.onLine);
  });
}

export async function runFile(config: Value, options: ProvisionerOptions): Promise<void> {
  const [source = "", content, destination] = ["source", "content", "destination"].map((name) =>
    textIn(entryOf(config, name)),
  );
  if (!destination || (!source && content === undefined))
    throw new Error('The "source" and the "destination" must not be empty.');
  const path = pathIn(options, source);
  const isFolder = content === undefined && (await stat(path)).isDirectory();
  await withSession(options, (session) => {
    if (!isFolder) {
      return uploadAs(session, destination, "-t", (sender, name) =>
        content === undefined ? sender.path(name, path) : sender.bytes(name, Buffer.from(content)),
      );
    }
    // With a slash at its end, the source stands for what is in the folder. With -d, scp wants a folder to put that in.
    const isContents = /(^|\/)\.?$/.test(source);
    return upload(session.host, `scp ${isContents ? "-drt" : "-rt"} ${quote(session, destination)}`, (sender) =>
      isContents ? sender.contents(path) : sender.path(basename(path), path),
    );
  });
}
