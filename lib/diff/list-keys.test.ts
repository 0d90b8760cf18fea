import { expect, test } from "vitest";
import { matchItems } from "./list-keys";

const keysOf = (list, before, after = before) =>
  [...(matchItems(list, before, after)?.[1].values() ?? [])].map(({ keys }) => keys.flat().join(" "));

test.each([
  [
    "ports",
    [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }],
    ["containerPort 53 protocol TCP", "containerPort 53 protocol UDP"],
  ],
  [
    "volumeMounts",
    [
      { name: "v", mountPath: "/a" },
      { name: "v", mountPath: "/b" },
    ],
    ["mountPath /a", "mountPath /b"],
  ],
  [
    "subjects",
    [
      { kind: "User", name: "a" },
      { kind: "Group", name: "a" },
    ],
    ["kind User name a", "kind Group name a"],
  ],
  ["constructor", [{ name: "a" }], ["name a"]],
])("tells the items of %s apart", (list, items, expected) => {
  expect(keysOf(list, items)).toEqual(expected);
});

test("has no key when either version repeats it or lacks it", () => {
  const one = [{ name: "a" }];
  expect(matchItems("env", one, [...one, ...one])).toBeUndefined();
  expect(matchItems("env", [{ value: "x" }], one)).toBeUndefined();
  expect(matchItems("args", ["a"], ["b"])).toBeUndefined();
});
