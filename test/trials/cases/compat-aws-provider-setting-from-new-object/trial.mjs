// A provider that already has objects gains default tags from a resource that is yet to be made.
// One apply makes the resource, and keeps the objects.
import { startAws } from "../../lib/aws.mjs";
import { APPLY, build, read, same } from "../../lib/local.mjs";

const TAGGED = `
provider "aws" {
  default_tags {
    tags = { Stack = terraform_data.label.output }
  }
}

resource "terraform_data" "label" {
  input = "blue"
}
`;

export default async function (t) {
  await startAws(t);
  await build(t);
  const vpc = () => t.objects().find(({ type }) => type === "aws_vpc").attributes;
  const { id } = vpc();

  t.write("main.tf", read(t, "main.tf").replace('provider "aws" {}', TAGGED));
  same((await t.subject(APPLY)).code, 0, "exit code of the apply");
  same(vpc().id, id, "the network's id");
  same(
    t
      .objects()
      .map(({ address }) => address)
      .sort(),
    ["aws_vpc.main", "terraform_data.label"],
    "state",
  );
}
