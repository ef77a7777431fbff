// The workloads, in the order in which they run. Each has:
// - `dir`, whose files (but for the .mjs ones) are copied into the stack, and `size`, its number of objects;
// - `prepare(t)`, which writes the rest and returns the world: `check({ phase, alive, seconds })` throws if the world
//   is wrong after a phase, `drift()` changes one object and returns the undoing, and `build()`, if given, stands in for tofu's apply.
// One with the phase `edit` has `edit()` in its world, which changes one line and returns the undoing.
// One that is not a single stack also has `commandOf(engine)`, for what is timed, and its world counts the objects with `held()`.
import { fileURLToPath } from "node:url";
import aws from "./aws/workload.mjs";
import modules from "./modules/workload.mjs";
import previews from "./previews/workload.mjs";
import slowCloud from "./slow-cloud/workload.mjs";
import slowDeletes from "./slow-deletes/workload.mjs";
import small from "./small/workload.mjs";
import wide from "./wide/workload.mjs";

const dir = (name) => fileURLToPath(new URL(name, import.meta.url));

export const WORKLOADS = [
  { name: "small", dir: dir("small"), ...small },
  { name: "wide-1k", dir: dir("wide"), ...wide(1_000) },
  { name: "wide-10k", dir: dir("wide"), ...wide(10_000), tenTimes: "wide-1k" },
  {
    name: "wide-100k",
    dir: dir("wide"),
    ...wide(100_000),
    tenTimes: "wide-10k",
    phases: ["plan", "destroy"],
    subjectOnly: true,
  },
  { name: "modules", dir: dir("modules"), ...modules },
  { name: "aws", dir: dir("aws"), ...aws },
  { name: "slow-cloud", dir: dir("slow-cloud"), ...slowCloud, phases: ["plan", "edit", "apply", "destroy"] },
  { name: "slow-deletes", dir: dir("slow-deletes"), ...slowDeletes, phases: ["destroy"] },
  { name: "previews", dir: dir("previews"), ...previews },
];
