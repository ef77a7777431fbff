// Groups of 20 SSM parameters, through the real aws provider, in a cloud that is slow and throttles.
import assert from "node:assert/strict";
import { startAws } from "../../../test/trials/lib/aws.mjs";
import { startSlowCloud } from "./cloud.mjs";

const GROUP = 20;
const size = 500;

const groupConfig = (g) => `
resource "aws_ssm_parameter" "index_${g}" {
  name  = "/bench/${g}/index"
  type  = "String"
  value = "group ${g}"
}

resource "aws_ssm_parameter" "page_${g}" {
  count = ${GROUP - 1}
  name  = "\${aws_ssm_parameter.index_${g}.name}/\${count.index}"
  type  = "String"
  value = "page \${count.index}"
}
`;

const config = Array.from({ length: size / GROUP }, (_, g) => groupConfig(g)).join("");

export default {
  size,
  async prepare(t) {
    const aws = await startAws(t);
    await aws.call("sts", "GetCallerIdentity"); // moto loads each service on first use.
    const parameters = await startSlowCloud(t, aws);
    t.write("main.tf", config);
    return {
      check({ alive }) {
        const recorded = t.objects().map(({ attributes }) => attributes.id);
        assert.ok(parameters.size === (alive ? size : 0), `${parameters.size} objects are alive`);
        for (const id of recorded) assert.ok(parameters.has(id), `${id} is in state but not alive`);
      },
      drift() {
        const parameter = parameters.get("/bench/1/index/0");
        const { Value } = parameter;
        parameter.Value = "changed";
        return () => Object.assign(parameter, { Value });
      },
      edit() {
        t.write("main.tf", config.replace('"group 0"', '"edited"'));
        return () => t.write("main.tf", config);
      },
    };
  },
};
