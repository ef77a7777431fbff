const LARGE_HEAP_BYTES = 256 * 2 ** 20;
const LOOK_EVERY_MS = 1000;

/** V8 lets its heap grow to four times what is live. That saves time, but a very large run cannot afford it. */
export function keepLargeHeapTight(): void {
  const timer = setInterval(() => {
    if (process.memoryUsage().heapUsed < LARGE_HEAP_BYTES) return;
    clearInterval(timer);
    void import("node:v8").then((v8) => v8.setFlagsFromString("--heap-growing-percent=30"));
  }, LOOK_EVERY_MS).unref();
}
