// The shape of what a table knows about the inputs that say where its provider acts.
import type { Environment } from "../config/files.js";
import type { Value } from "../values/value.js";

/** What a connection file says. `authority` is the certificate that the server is known by. */
export type Connection = Readonly<{ endpoint: string; authority?: string; credentials?: string }>;

/** A file, such as a kubeconfig, that lists servers and users, of which only the selected ones count. */
export type ConnectionFile = Readonly<{
  name: string;
  /** The settings and environment variables that find the file and select from it. */
  selectedBy: RegExp;
  paths: (settings: Value, env: Environment) => readonly string[];
  /** Nothing when the texts select no server. */
  read: (texts: readonly string[], settings: Value, env: Environment) => Connection | undefined;
}>;

export type ScopeInputs = Readonly<{
  /** The environment variables that it reads. Those of a provider without a table are looked for in its binary. */
  environment: RegExp;
  /** The files that it takes its sign-in from when none is named. */
  files?: readonly string[];
  connectionFile?: ConnectionFile;
  /** The inputs that point it at another service of the same kind, where accounts and names repeat. */
  otherService?: RegExp;
  /** State does not name the owner of its objects, so dimensions that fit are no proof. */
  hasNoOwner?: boolean;
  /** The ids that the cloud makes up, and by which the provider finds their objects. */
  madeUpId?: RegExp;
}>;
