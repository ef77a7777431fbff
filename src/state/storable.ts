import { fail } from "../base/diagnostic.js";
import { deepMarks, unmarkDeep } from "../values/marks.js";
import { EPHEMERAL, type Value } from "../values/value.js";

/** Every value takes this way into state, so that no fault elsewhere can store an ephemeral one. */
export function storable(value: Value): Value {
  if (deepMarks(value) & EPHEMERAL) {
    fail("secret-not-allowed", "Ephemeral value not allowed", "An ephemeral value cannot be written to state.");
  }
  return unmarkDeep(value);
}
