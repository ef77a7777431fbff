import { readFileSync } from "node:fs";
import { execFile } from "node:child_process";
import { promisify } from "node:util";

async function askSystem(pid: number, platform: NodeJS.Platform): Promise<string | undefined> {
  if (platform === "linux") return /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1];
  const run = promisify(execFile);
  if (platform !== "win32") return (await run("ps", ["-o", "rss=", "-p", `${pid}`])).stdout;
  const { stdout } = await run("tasklist", ["/FI", `PID eq ${pid}`, "/FO", "CSV", "/NH"], { windowsHide: true });
  // The last column is such as "12,345 K", with the user's own separators.
  return /"([^"]*)"\s*$/.exec(stdout)?.[1]?.replace(/\D/g, "");
}

/** The memory that a process holds; zero when the system does not tell. */
export async function residentKib(pid: number | undefined, platform = process.platform): Promise<number> {
  return pid === undefined ? 0 : Number(await askSystem(pid, platform).catch(() => undefined)) || 0;
}
