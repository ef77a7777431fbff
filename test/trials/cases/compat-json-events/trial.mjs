// With -json, plan, apply and destroy print only JSON lines, and the builder's events are among them with the same fields.
import { parseExact, pick, sameEntries, twins, withoutIds } from "../../lib/compare.mjs";
import { APPLY, DESTROY } from "../../lib/local.mjs";

function events(stdout) {
  const found = {};
  for (const line of stdout.split("\n").filter(Boolean)) {
    const event = parseExact(withoutIds(line));
    const { type, change, hook, changes, outputs, diagnostic } = event;
    const add = (name, fields) =>
      (found[`${type} ${name}`] = {
        ...fields,
        level: event["@level"],
        timed: !isNaN(Date.parse(event["@timestamp"])),
      });
    if (type === "version") add("", { major: event.ui.split(".")[0] });
    if (type === "planned_change") add(change.resource.addr, pick(change, "resource", "action", "reason"));
    if (/^apply_(start|complete|errored)$/.test(type))
      add(`${hook.action} ${hook.resource.addr}`, pick(hook, "resource", "id_key", "id_value"));
    if (type === "change_summary") add(changes.operation, pick(changes, "add", "change", "remove", "import"));
    if (type === "outputs") add(Object.values(outputs).some((output) => output.action) ? "planned" : "final", outputs);
    if (type === "diagnostic" && diagnostic.severity === "error") add("error", pick(diagnostic, "address"));
  }
  return found;
}

export default async function (t) {
  const pair = await twins(t);
  const compare = async (args, options) => {
    const [actual, expected] = (await pair.run([...args, "-json"], options)).map(({ stdout }) => events(stdout));
    sameEntries(t, actual, expected, `events of ${args.join(" ")}`);
  };

  await compare(["plan", "-detailed-exitcode"], { code: 2 });
  await compare(APPLY);
  await compare(["plan", "-detailed-exitcode"]);
  await compare([...APPLY, "-var=release=2"]);
  await compare([...APPLY, "-var=release=2", "-var=broken=1"], { code: 1 });
  await compare([...DESTROY, "-var=release=2"]);
}
