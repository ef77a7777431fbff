import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { fieldOf } from "../../config/json.js";
import { answerIn, PROGRAM_LIMIT_MS } from "../../state/external-program.js";
import { listType, STRING } from "../../values/types.js";
import { settingsSchema, type Settings } from "../settings.js";
import { bytesIn } from "./service.js";
import type { KeyProvider } from "./table.js";

const MAGIC = "OpenTofu-External-Key-Provider";

/** The program reads what was stored, and prints the keys. */
export const provider: KeyProvider = {
  schema: settingsSchema({ command: listType(STRING) }),

  open(settings: Settings, { dir, env }) {
    const [program, ...args] = settings.strings("command");
    if (!program) settings.invalid("command", "must name a program");
    const run = async (stored: unknown): Promise<unknown> => {
      const running = promisify(execFile)(program, args, { cwd: dir, env, timeout: PROGRAM_LIMIT_MS });
      running.child.stdin
        ?.on("error", () => undefined)
        .end(JSON.stringify({ external_data: fieldOf(stored, "external_data") ?? null }));
      const { stdout } = await running.catch((error: unknown) => {
        throw new Error(`its program failed (${String(fieldOf(error, "signal") ?? fieldOf(error, "code"))})`);
      });
      const answer = answerIn(stdout, MAGIC);
      if (answer === undefined) throw new Error("its program does not speak version 1 of the protocol");
      return answer;
    };
    return {
      async generate() {
        const answer = await run(undefined);
        return {
          key: bytesIn(answer, "keys", "encryption_key"),
          stored: { external_data: fieldOf(answer, "meta", "external_data") ?? null },
        };
      },
      recover: async (stored) => bytesIn(await run(stored), "keys", "decryption_key"),
    };
  },
};
