import { expect, test } from "vitest";
import { sourceSchema } from "./source";

const git = "https://git.example/team/app.git";

test("defaults to the root of the repository's HEAD", () => {
  expect(sourceSchema.parse({ git })).toEqual({ git, ref: "HEAD", path: "." });
});

test.each([
  { git: "git@git.example:team/app.git" },
  { git: "ssh://git@git.example:2222/team/app" },
  { git: "file:///srv/git/my app" },
  { ref: "release/1.2+hotfix" },
  { ref: "refs/tags/v1" },
  { path: "clusters/prod..eu" },
])("accepts %j", (given) => {
  expect(sourceSchema.parse({ git, ...given })).toMatchObject(given);
});

test.each([
  ["./apps//shop/", "apps/shop"],
  ["", "."],
  ["./", "."],
])("reads the path %j as %j", (path, expected) => {
  expect(sourceSchema.parse({ git, path }).path).toBe(expected);
});

test.each([
  ...["--upload-pack=x", "ext::x", "/srv/git/app", "ssh://-oX=y/app", "git@-x:app", "git@host:-x", "git://host/app"]
    .concat("https://token@git.example/app", "ssh://git:secret@git.example/app", "https://git.example/a\nb")
    .map((value) => ["git", value]),
  ...[
    "",
    "--all",
    "+main",
    "main:other",
    "refs/heads/*",
    "a..b",
    "main^",
    "main~1",
    "@{1}",
    "a b",
    "a\0",
    "x.lock",
  ].map((value) => ["ref", value]),
  ...["..", "a/../..", "/etc", "a\\b", "-x", "./-x", "a\0"].map((value) => ["path", value]),
])("refuses the %s %j", (key, value) => {
  expect(sourceSchema.safeParse({ git, [key]: value }).error?.issues[0].path).toEqual([key]);
});
