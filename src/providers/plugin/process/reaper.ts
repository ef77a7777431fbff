// A provider never notices that its engine has gone, so something else must end it.
import { rmSync } from "node:fs";
import { spawn, type ChildProcess, type ChildProcessByStdio } from "node:child_process";
import type { Writable } from "node:stream";

/** Each line replaces the list of process ids. The input ends when rewild does, even by SIGKILL. */
const WATCHDOG = 'while read -r line; do pids=$line; done; [ -z "$pids" ] || kill -9 $pids';

const socketDirs = new Map<ChildProcess, string>();
let watchdog: ChildProcessByStdio<Writable, null, null> | undefined;

export function removeSocketDir(dir: string): void {
  rmSync(dir, { recursive: true, force: true });
}

function endAll(): void {
  for (const [child, dir] of socketDirs) {
    child.kill("SIGKILL");
    removeSocketDir(dir);
  }
  socketDirs.clear();
  tellWatchdog();
}

function tellWatchdog(): void {
  if (process.platform === "win32") return;
  if (!watchdog) {
    watchdog = spawn("/bin/sh", ["-c", WATCHDOG], { stdio: ["pipe", "ignore", "ignore"], detached: true, env: {} });
    // Without a shell, the exit hook still covers every end but a fatal signal.
    watchdog.on("error", () => {}).stdin.on("error", () => {});
  }
  watchdog.stdin.write(`${[...socketDirs.keys()].map((child) => child.pid).join(" ")}\n`);
  if (socketDirs.size > 0) return;
  watchdog.stdin.end();
  watchdog = undefined;
}

/** Sees to it that neither the process nor its socket outlives rewild. */
export function reapOnExit(child: ChildProcess, socketDir: string): void {
  if (socketDirs.size === 0) process.on("exit", endAll);
  socketDirs.set(child, socketDir);
  tellWatchdog();
  child.once("exit", () => {
    socketDirs.delete(child);
    removeSocketDir(socketDir);
    tellWatchdog();
    if (socketDirs.size === 0) process.off("exit", endAll);
  });
}
