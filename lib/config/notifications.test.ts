import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parseConfig } from "./parse";

const slack = { name: "team", format: "slack", urlEnv: "TEAM_URL" };

test.each([
  [[{ ...slack, url: "https://example.com/hidden" }], "url: would go into the audit trail with this file. Use urlEnv"],
  [[{ ...slack, urlEnv: "https://example.com/hidden" }], "must be the name of an environment variable"],
  [[{ ...slack, urlEnv: undefined, urlFile: "https://example.com/hidden" }], "must be the path of a file"],
  [[{ ...slack, format: "webhook", secretFile: "whsec_hidden" }], "must be the path of a file"],
  [[{ ...slack, urlFile: "url" }], "needs either urlEnv or urlFile"],
  [[{ ...slack, format: "webhook" }], "needs either secretEnv or secretFile"],
  [[{ ...slack, secretEnv: "SECRET" }], "Slack checks no signature"],
  [[{ ...slack, events: ["failed"] }], "change.failed"],
  [[slack, slack], "two receivers have the same name"],
])("refuses the receivers %j, and quotes no secret", (receivers, message) => {
  const parse = () => parseConfig(stringify({ notifications: { receivers } }), "config.yaml");
  expect(parse).toThrow(message);
  expect(parse).not.toThrow("hidden");
});
