// The stable names of the kinds of problem. Programs match on these, so one is never renamed or reused.

type OfInput =
  | "invalid-option"
  | "invalid-address"
  | "invalid-cli-config"
  | "invalid-variable"
  | "variable-missing"
  | "no-such-object"
  | "limit-exceeded"
  | "unsupported"
  | "deprecated";

type OfConfiguration =
  | "no-configuration"
  | "invalid-encoding"
  | "syntax-error"
  | "invalid-configuration"
  | "invalid-reference"
  | "invalid-expression"
  | "invalid-move"
  | "cycle"
  | "condition-failed"
  | "secret-not-allowed"
  | "unreadable-configuration"
  | "format-failed";

type OfInstallation =
  | "install-failed"
  | "untrusted-package"
  | "lock-file-mismatch"
  | "module-not-installed"
  | "provider-not-installed"
  | "provider-overridden";

type OfBackend =
  | "invalid-backend"
  | "backend-not-initialized"
  | "backend-failed"
  | "sign-in-failed"
  | "invalid-workspace"
  | "workspace-missing"
  | "age-unknown"
  | "workspace-not-empty"
  | "state-locked"
  | "state-lock-failed"
  | "state-lock-lost"
  | "state-unlock-failed";

type OfState =
  | "state-missing"
  | "unreadable-state"
  | "encryption-failed"
  | "key-unavailable"
  | "state-changed"
  | "state-not-saved"
  | "state-not-migrated"
  | "push-refused"
  | "journal-not-written"
  | "journal-not-replayed"
  | "history-not-written"
  | "run-recovered"
  | "create-outcome-unknown"
  | "objects-forgotten"
  | "not-searched"
  | "not-restored";

type OfProvider =
  | "provider-not-started"
  | "provider-block-missing"
  | "provider-settings-unknown"
  | "provider-error"
  | "provider-bug"
  | "unreachable"
  | "wrong-scope"
  | "scope-changed"
  | "not-proved"
  | "other-object"
  | "all-objects-gone"
  | "import-failed";

type OfPlan =
  | "protected"
  | "partial-plan"
  | "left-inside"
  | "duplicate-record"
  | "order-dropped"
  | "unreadable-plan"
  | "stale-plan"
  | "stacks-overlap"
  | "still-needed"
  | "stack-order-unknown";

type OfRun =
  | "not-empty"
  | "leftover-changed"
  | "leftover-returns"
  | "leftover-not-swept"
  | "delete-unfinished"
  | "went-with-server"
  | "action-failed"
  | "provisioner-failed"
  | "provisioner-skipped"
  | "value-not-available"
  | "outputs-outdated"
  | "listener-failed"
  | "interrupted"
  | "system-error";

type OfTest = "assertion-failed" | "failure-missing" | "test-not-cleaned-up";

export type Code =
  OfInput | OfConfiguration | OfInstallation | OfBackend | OfState | OfProvider | OfPlan | OfRun | OfTest;
