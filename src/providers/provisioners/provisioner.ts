import type { Environment } from "../../config/files.js";
import type { Value } from "../../values/value.js";

export type ProvisionerOptions = Readonly<{
  dir: string;
  env: Environment;
  signal?: AbortSignal;
  /** The settings of the `connection` blocks, if there are any. */
  connection?: Value;
  /** Receives a line that says what is being done, then each line that the command prints. */
  onLine: (line: string) => void;
}>;

export type Outcome = Readonly<{ error?: string }>;
