// `plan -generate-config-out` writes the block that an import lacks, and the stock engine finds no change after its apply.
// A file that exists is not overwritten.
import { APPLY, read, refused, same } from "../../lib/local.mjs";
import { succeeded } from "../../lib/trial.mjs";

export default async function (t) {
  await t.builder(["init"]);
  t.write("notes.tf", "# mine\n");
  refused(await t.subject(["plan", "-generate-config-out=notes.tf"]), "generating into a file that exists");
  same(read(t, "notes.tf"), "# mine\n", "that file");

  succeeded(await t.subject(["plan", "-generate-config-out=generated.tf"]));
  succeeded(await t.subject(APPLY));

  same(
    t.objects().map(({ attributes }) => attributes.result),
    [8443],
    "imported",
  );
  succeeded(await t.builder(["plan", "-detailed-exitcode"], { mayFail: true }));
}
