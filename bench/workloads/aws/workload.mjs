// A VPC with four tiers in three zones, through the real aws provider, against the trials' local AWS.
import assert from "node:assert/strict";
import { startAws } from "../../../test/trials/lib/aws.mjs";

/** The objects that exist by themselves; routes, associations and rules are parts of them. */
const STANDING_ALONE = 25;

export default {
  size: 50,
  async prepare(t) {
    const aws = await startAws(t);
    await aws.alive(); // moto loads each service on first use, which no engine should be charged for.
    const nameVpc = (name) => {
      const { id } = t.objects().find(({ type }) => type === "aws_vpc").attributes;
      return aws.call("ec2", "CreateTags", { "ResourceId.1": id, "Tag.1.Key": "Name", "Tag.1.Value": name });
    };
    return {
      async check({ alive }) {
        const found = await aws.alive();
        const recorded = new Set(t.objects().map(({ attributes }) => attributes.id));
        assert.ok(
          found.length === (alive ? STANDING_ALONE : 0),
          `${found.length} objects are alive, not ${alive ? STANDING_ALONE : 0}`,
        );
        for (const { id } of found) assert.ok(recorded.has(id), `${id} is alive but not in state`);
      },
      async drift() {
        await nameVpc("changed");
        return () => nameVpc("bench");
      },
    };
  },
};
