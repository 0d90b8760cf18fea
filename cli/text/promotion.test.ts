import { expect, test } from "vitest";
import { coloursFor } from "@/cli/terminal";
import { planText } from "./plan";

const promotion = {
  from: { cluster: "staging", namespace: "shop", stack: "web" },
  revision: 3,
  base: { revision: 2, found: "promoted" },
  conflicts: [{ name: "chart", subject: "chart", path: "", source: "web 2.0.0", target: "web 1.0.1" }],
  kept: [
    { subject: "Deployment/web", path: "spec.replicas", source: 1, target: 4 },
    { subject: "Ingress/web", path: "", target: "(exists)" },
  ],
};
const plan = { title: "Promote", steps: [], phases: [], findings: [], risk: "low", riskReasons: [], digest: "d" };
const textOf = (more) => planText({ ...plan, promotion: { ...promotion, ...more } }, coloursFor({}, {}));

test("a promotion's plan names its conflicts, and lists what is kept", () => {
  expect(textOf({})).toContain(`promote revision 3 of shop/web in staging
    It carries what has changed since revision 2, which was promoted last.

changed in both
    chart
      target: web 1.0.1
      source: web 2.0.0
!     Not settled. Give its name to --take or --keep.

kept as the target has it
    Deployment/web:spec.replicas
      target: 4
      source: 1
    Ingress/web
      target: exists
      source: does not exist
`);
  expect(textOf({ hidesSource: true })).not.toContain("source:");
});
