import { messageOf } from "../base/diagnostic.js";
import { dispatch } from "./dispatch.js";
import { keepLargeHeapTight } from "./heap.js";
import { Terminal } from "./terminal.js";

/** A launcher such as npx passes on the Ctrl-C that the terminal has already sent to the whole process group. */
const SAME_SIGNAL_MS = 100;

const terminal = new Terminal(process.env);

/** Until a command asks for this, a signal ends the process in the usual way. */
function trapSignals(): AbortSignal {
  const controller = new AbortController();
  let firstAt = 0;
  const onSignal = (): void => {
    if (!controller.signal.aborted) {
      firstAt = Date.now();
      terminal.printError(
        "\nInterrupted. rewild starts nothing new, and saves state. Interrupt again to exit at once.\n",
      );
      controller.abort();
    } else if (Date.now() - firstAt > SAME_SIGNAL_MS) {
      terminal.printError("\nExiting at once. The next run recovers what was done from the journal.\n");
      process.exit(1);
    }
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  // A terminal that has gone is no reason to exit before state is saved, however often it is announced.
  process.on("SIGHUP", () => controller.abort());
  return controller.signal;
}

function reportBug(error: unknown): number {
  const message = messageOf(error);
  const more =
    process.env.TF_LOG && error instanceof Error ? error.stack : "Set TF_LOG=debug to see where it happened.";
  terminal.printError(`\nError: rewild failed unexpectedly\n\n${message}\n\nThis is a bug in rewild. ${more}\n`);
  return 1;
}

process.on("uncaughtException", (error) => process.exit(reportBug(error)));

keepLargeHeapTight();

// An exit code of 0 must mean that the command ran to its end.
process.exitCode = 1;

void dispatch(process.argv.slice(2), { cwd: () => process.cwd(), env: process.env, terminal, trapSignals })
  .catch(reportBug)
  .then(async (code) => process.exit((await terminal.close()) ? code : 1));
