import { booleanFlag, choiceFlag, countFlag, durationFlag, resultFileFlag, textFlag, type Flag } from "./flags.js";

export const VAR: Flag<string> = {
  ...textFlag("var", "NAME=VALUE", "Set a variable. Repeatable."),
  expects: "a variable's name, an equals sign and a value, as in -var region=eu-west-1",
  parse: (text) => (/^[^=]+=/.test(text) ? text : undefined),
};
export const VAR_FILE = textFlag("var-file", "FILE", "Read variables from a file. Repeatable.");
export const INPUT = booleanFlag("input", "With =false, never ask for a missing variable.");
export const LOCK = booleanFlag("lock", "With =false, do not lock the state.");
export const LOCK_TIMEOUT = durationFlag("lock-timeout", "How long to wait for a held lock. Default: 0s.");
export const STATE = textFlag("state", "FILE", "The state file of the local backend.");
export const STATE_OUT = textFlag("state-out", "FILE", "Write the local backend's state here instead.");
export const BACKUP = textFlag("backup", "FILE", "Where the local backend keeps the old state; - for nowhere.");
export const BACKEND_CONFIG = textFlag(
  "backend-config",
  "SETTING",
  "NAME=VALUE, or a file of backend settings. Repeatable.",
);
export const FROM = textFlag("from", "ADDRESS", "Work on the state at this address, such as s3://BUCKET/KEY.");
export const JSON_OUTPUT = booleanFlag("json", "Print JSON.");
export const JSON_INTO = resultFileFlag("json-into", "Write what -json prints to a file, and print the usual text.");
export const JSON_FLAGS = [JSON_OUTPUT, JSON_INTO];
export const INVOKE = textFlag("invoke", "ADDRESS", "Run this action, and change no object.");
export const MINIMAL_REFRESH = booleanFlag("minimal-refresh", "Read only the objects whose plan has a change.");
export const SHOW_SENSITIVE = booleanFlag("show-sensitive", "Print sensitive values too.");
export const AUTO_APPROVE = booleanFlag("auto-approve", "Do not ask before making changes.");
export const COMPACT_WARNINGS = booleanFlag("compact-warnings", "Give each warning one line, unless there are errors.");
export const CONSOLIDATE_WARNINGS = booleanFlag("consolidate-warnings", "With =false, print every similar warning.");
export const CONSOLIDATE_ERRORS = booleanFlag("consolidate-errors", "Print only the first few of similar errors.");
export const DEPRECATION = choiceFlag(
  "deprecation",
  ["module:all", "module:local", "module:none"],
  "Which modules' deprecated variables, outputs and attributes to warn of.",
);
export const CONCISE = booleanFlag("concise", "Leave out progress lines.");

export const TARGET = textFlag("target", "ADDRESS", "Work only on this, and what it needs. Repeatable.");
export const TARGET_FILE = textFlag("target-file", "FILE", "Read -target addresses from a file, one a line.");
export const EXCLUDE = textFlag("exclude", "ADDRESS", "Leave this out, and what depends on it. Repeatable.");
export const EXCLUDE_FILE = textFlag("exclude-file", "FILE", "Read -exclude addresses from a file, one a line.");
export const PARALLELISM = countFlag("parallelism", "A cap on calls in flight. Default: adapts to each provider.");
export const RETRY_FOR = durationFlag("retry-for", "How long to retry once nothing makes progress. Default: 5m.");
export const ACCEPT_SCOPE = textFlag(
  "accept-scope",
  "PROVIDER",
  "Take it that this provider acts where its objects are. Repeatable.",
);
export const FOLLOW_STATE = booleanFlag("follow-state", "Use the subscription, project or region that state records.");
export const SWEEP = booleanFlag("sweep", "With a destroy, also delete what the stack has left outside its state.");
export const TAG: Flag<string> = {
  ...textFlag("tag", "KEY=VALUE", "Sweep what has this tag, or label. Given again, an object must have each."),
  expects: "a key and a value, as in -tag=env=pr-7",
  parse: (text) => (/^[^=]+=./s.test(text) ? text : undefined),
};
export const SEARCH = booleanFlag("search", "With -search=false, a destroy does not look for leftovers.");
export const SUPPRESS_FORGET_ERRORS = booleanFlag(
  "suppress-forget-errors",
  "Succeed although destroy = false leaves objects alive.",
);
export const KEEP_PROTECTED = booleanFlag("keep-protected", "Leave protected objects and what they need, and succeed.");
export const UNPROTECT = textFlag(
  "unprotect",
  "ADDRESS",
  "Lift the guards of an object, a module, or '*'. Repeatable.",
);
export const FULL_PLAN = booleanFlag("full-plan", "Show every attribute of a destroy, at a terminal too.");
export const REFRESH = booleanFlag("refresh", "With =false, trust state without reading the objects.");
export const DESTROY = booleanFlag("destroy", "Delete every object in state.");
export const REFRESH_ONLY = booleanFlag("refresh-only", "Only bring state up to date with the real objects.");
export const REPLACE = textFlag("replace", "ADDRESS", "Replace this object even if it has not changed. Repeatable.");

export const ALL = booleanFlag("all", "Work on every stack in and under the directory.");
export const STACKS_AT_ONCE = countFlag("stacks-at-once", "With -all, how many stacks run together. Default: 4.");

export const TEST_DIRECTORY = textFlag("test-directory", "DIR", "Where test files are, besides here. Default: tests.");

export const VARIABLE_FLAGS = [VAR, VAR_FILE];
export const LOCK_FLAGS = [LOCK, LOCK_TIMEOUT];
/** They say which state a command works on. Every command that a diagnostic suggests for a state takes them. */
export const PLACE_FLAGS = [STATE, FROM, BACKEND_CONFIG];
export const STATE_FILE_FLAGS = [STATE, STATE_OUT, BACKUP];
export const WARNING_FLAGS = [COMPACT_WARNINGS, CONSOLIDATE_WARNINGS, CONSOLIDATE_ERRORS, DEPRECATION];
export const TARGET_FLAGS = [TARGET, TARGET_FILE, EXCLUDE, EXCLUDE_FILE];
