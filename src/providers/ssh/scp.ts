// The sending side of scp. It is what the stock engines use, so it works on every host that they work on.
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { RemoteCommand, RemoteHost } from "./host.js";

const MAX_DEPTH = 100;
const MAX_COMPLAINT = 1000;
const NOT_FOUND = 127;

export class ScpSender {
  private unread = "";
  private complaint = "";
  private isOver = false;
  private wake: () => void = () => undefined;

  constructor(private readonly command: RemoteCommand) {
    const { channel, ended } = command;
    channel.on("drain", () => this.wake());
    channel.on("data", (bytes: Buffer) => {
      if (this.unread.length < MAX_COMPLAINT) this.unread += bytes.toString();
      this.wake();
    });
    channel.stderr.on(
      "data",
      (bytes: Buffer) => (this.complaint = (this.complaint + bytes.toString()).slice(-MAX_COMPLAINT)),
    );
    void ended.then(() => {
      this.isOver = true;
      this.wake();
    });
  }

  private async until(holds: () => boolean): Promise<void> {
    while (!holds() && !this.isOver) await new Promise<void>((resolve) => (this.wake = resolve));
  }

  private async refuse(): Promise<never> {
    if (this.isOver && (await this.command.ended) === NOT_FOUND)
      throw new Error("The upload failed, since the host has no scp.");
    const said =
      this.unread
        .slice(0, MAX_COMPLAINT)
        .replace(/^\p{Cc}/u, "")
        .trim() || this.complaint.trim();
    throw new Error(`The upload failed: ${said || "the connection was lost"}`);
  }

  /** Each step is answered with a zero, or with a line that says what is wrong. */
  async accepted(): Promise<void> {
    await this.until(() => /^\0|\n/.test(this.unread) || this.unread.length >= MAX_COMPLAINT);
    if (!this.unread.startsWith("\0")) await this.refuse();
    this.unread = this.unread.slice(1);
  }

  private async step(text: string): Promise<void> {
    this.command.channel.write(text);
    await this.accepted();
  }

  private announce(head: string, name: string): Promise<void> {
    if (/[\n\0]/.test(name)) throw new Error("A file whose name has a line break cannot be uploaded.");
    return this.step(`${head} ${name}\n`);
  }

  async bytes(name: string, content: Buffer, mode = "0644"): Promise<void> {
    await this.announce(`C${mode} ${content.length}`, name);
    if (content.length > 0) this.command.channel.write(content);
    await this.step("\0");
  }

  private async file(name: string, path: string, size: number): Promise<void> {
    const { channel } = this.command;
    await this.announce(`C0644 ${size}`, name);
    let sent = 0;
    for await (const chunk of size > 0 ? (createReadStream(path, { end: size - 1 }) as AsyncIterable<Buffer>) : []) {
      sent += chunk.length;
      channel.write(chunk);
      await this.until(() => !channel.writableNeedDrain);
      if (this.isOver) await this.refuse();
    }
    if (sent < size) throw new Error(`${path} shrank while it was being uploaded.`);
    await this.step("\0");
  }

  /** A file, or a folder with all that is in it. Links are followed. */
  async path(name: string, path: string, depth = 0): Promise<void> {
    const stats = await stat(path);
    if (stats.isFile()) return this.file(name, path, stats.size);
    if (!stats.isDirectory()) throw new Error(`${path} is neither a file nor a folder.`);
    if (depth > MAX_DEPTH)
      throw new Error(`The folder is more than ${MAX_DEPTH} levels deep, or a link in it leads back up.`);
    await this.announce("D0755 0", name);
    await this.contents(path, depth + 1);
    await this.step("E\n");
  }

  async contents(folder: string, depth = 0): Promise<void> {
    for (const name of await readdir(folder)) await this.path(name, join(folder, name), depth);
  }

  async finish(): Promise<void> {
    this.command.channel.end();
    if ((await this.command.ended) !== 0) await this.refuse();
  }
}

/** `command` starts the receiving scp. */
export async function upload(
  host: RemoteHost,
  command: string,
  send: (sender: ScpSender) => Promise<void>,
): Promise<void> {
  const sender = new ScpSender(await host.start(command));
  await sender.accepted();
  await send(sender);
  await sender.finish();
}
