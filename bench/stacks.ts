import { farClusterRows } from "./far-cluster";
import { largeStackRows } from "./large-stack";
import { compare, medians, seconds, type Row } from "./measure";
import { startRig, type Rig } from "./rig";
import { ourStack, theirStack } from "./stack-sides";

const count = 500;
const edited = 5;

async function measureAll(rig: Rig): Promise<Row[]> {
  const [ours, theirs] = [await ourStack(rig, "ours", count), await theirStack(rig, "theirs", count)];
  for (const side of [ours, theirs]) await seconds(await side.apply());
  const plans = await medians(`Plan ${count} objects`, {
    first: () => ours.plan(),
    kubectl: () => theirs.diff(),
    again: () => ours.planAgain(edited),
  });
  const besideDiff = { peer: "`kubectl diff --server-side`", theirs: plans.kubectl };
  const applies = { ours: ours.apply, theirs: theirs.apply };
  return [
    { title: `Plan ${count} changed objects`, ours: plans.first, ...besideDiff, target: 0.5 },
    ...(await farClusterRows(rig, ours, theirs, count)),
    { title: `Preview again after editing ${edited}`, ours: plans.again, ...besideDiff, target: 0.15 },
    await compare("Approval to `succeeded`", "`kubectl diff`, then `apply`", applies, 0.5),
    ...(await largeStackRows(rig, ours, count)),
  ];
}

export async function measure(): Promise<Row[]> {
  const rig = await startRig();
  return measureAll(rig).finally(rig.stop);
}
