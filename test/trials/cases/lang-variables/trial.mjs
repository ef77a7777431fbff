// Variables come from each source in the builder's order of precedence, and are converted, defaulted and validated as it does.
import { sameLanguage } from "../../lib/compare.mjs";

export default (t) =>
  sameLanguage(t, {
    env: {
      TF_VAR_from_env: "[1, 2]",
      TF_VAR_untyped: "[1, 2]",
      TF_VAR_a: "env",
      TF_VAR_b: "env",
      TF_VAR_undeclared: "ignored",
    },
    flags: ["-var=e=flag", "-var-file=extra.tfvars", "-var", "f=flag=with=equals", '-var=from_flag={ x = "1" }'],
  });
