// For text that cannot be parsed. These hold for every provider, also one that has no table.

/** Parts of the names of the arguments by which providers guard an object, or let its contents go with it. */
export const GUARD_NAMES: readonly string[] = [
  "force_de(?:stroy|lete)",
  "(?:delete|deletion|drop|mutation|termination)_protect",
  "disable_api_(?:stop|termination)",
  "final_snapshot",
  "delete_contents",
  "deletion_policy",
  "prevent_deletion",
  "skip_destroy",
  "retain_on_delete",
];
