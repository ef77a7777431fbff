// CPU time and peak memory of a process and its descendants, read from Linux's /proc.
import { readFileSync, readdirSync } from "node:fs";

const TICKS_PER_SECOND = 100;
const SAMPLE_MS = { first: 10, most: 200 };

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return undefined; // The process has ended.
  }
}

function stat(pid) {
  const text = read(pid, "stat");
  if (!text) return undefined;
  const field = text
    .slice(text.lastIndexOf(")") + 2)
    .split(" ")
    .map(Number);
  return {
    parent: field[1],
    cpu: (field[11] + field[12]) / TICKS_PER_SECOND,
    reapedCpu: (field[13] + field[14]) / TICKS_PER_SECOND,
  };
}

const mebibytes = (pid, name) =>
  Number(new RegExp(`${name}:\\s*(\\d+)`).exec(read(pid, "status") ?? "")?.[1] ?? 0) / 1024;
const sum = (numbers) => [...numbers].reduce((a, b) => a + b, 0);

/** Starts watching a child of this process. Once it has ended, the returned function gives `{ cpu, providerCpu, mib, providerMib }`. */
export function meter(root) {
  const reapedBefore = stat("self").reapedCpu;
  const cpuOf = new Map([[root, 0]]);
  const seen = new Set();
  const began = performance.now();
  let mib = 0;
  let providerMib = 0;
  let timer = setTimeout(sample, SAMPLE_MS.first);

  function sample() {
    for (const pid of readdirSync("/proc").map(Number)) {
      if (!pid || seen.has(pid)) continue;
      seen.add(pid);
      if (cpuOf.has(stat(pid)?.parent)) cpuOf.set(pid, 0);
    }
    for (const [pid, cpu] of cpuOf) cpuOf.set(pid, stat(pid)?.cpu ?? cpu);
    const [, ...providers] = cpuOf.keys();
    mib = Math.max(mib, mebibytes(root, "VmHWM"));
    providerMib = Math.max(providerMib, sum(providers.map((pid) => mebibytes(pid, "VmRSS"))));
    // Sampling slows as the run goes on, so that the meter takes little from what it measures.
    timer = setTimeout(sample, Math.min(SAMPLE_MS.most, SAMPLE_MS.first + (performance.now() - began) / 50));
  }

  return () => {
    clearTimeout(timer);
    // The kernel's total is exact, but leaves out providers that the engine did not wait for.
    const cpu = Math.max(stat("self").reapedCpu - reapedBefore, sum(cpuOf.values()));
    return { cpu, providerCpu: sum(cpuOf.values()) - cpuOf.get(root), mib, providerMib };
  };
}
