import { expect, test } from "vitest";
import { columnsOf } from "./layout";

test("a large graph keeps what has a warning, with what is joined to it, and counts the rest", () => {
  const numbers = [...Array(20).keys()];
  const nodes = ["workload", "service"].flatMap((tier) => numbers.map((n) => ({ id: `${tier} ${n}`, tier })));
  const edges = numbers.map((n) => ({ from: `service ${19 - n}`, to: `workload ${n}` }));
  const columns = columnsOf({ nodes, edges }, new Set(["workload 9"]));
  expect(columns.map(({ nodes, hidden }) => [nodes.map(({ id }) => id.split(" ")[1]).join(" "), hidden])).toEqual([
    ["10 19 18 17 16", 15],
    ["9 0 1 2 3", 15],
  ]);
});

test("leaves out what is joined only to objects that are not drawn, unless it is changed", () => {
  const workloads = [...Array(6).keys()].map((n) => ({ id: `${n}`, tier: "workload" }));
  const services = [
    { id: "idle", tier: "service" },
    { id: "deleted", tier: "service", effect: "delete" },
  ];
  const edges = services.map(({ id }) => ({ from: id, to: "5" }));
  const [column] = columnsOf({ nodes: [...workloads, ...services], edges }, new Set());
  expect(column).toMatchObject({ nodes: [{ id: "deleted" }], hidden: 1 });
});
