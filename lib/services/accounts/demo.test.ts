import { writeFile } from "node:fs/promises";
import { expect, onTestFinished, test } from "vitest";
import { callerOfCookie } from "@/lib/services/web/authenticate";
import { email, install } from "@/testing/installation";
import { cookieHeaders, giveEveryoneThePassword, password } from "@/testing/sign-in";
import { demoLoginsFile, signInAsDemo } from "./demo";

test("the demo's buttons sign in only in the demo, even over the demo's data", async () => {
  const { app, close } = await install();
  onTestFinished(close);
  await giveEveryoneThePassword(app);
  const logins = { admin: { email: email("admin"), password, token: "" } };
  await writeFile(demoLoginsFile(app.settings.dataDir), JSON.stringify(logins));
  await expect(signInAsDemo(app, "admin")).rejects.toMatchObject({ code: "not-found" });

  const demo = { ...app, settings: { ...app.settings, demo: true } };
  await expect(signInAsDemo(demo, "constructor")).rejects.toMatchObject({ code: "not-found" });
  const caller = await callerOfCookie(app, cookieHeaders(await signInAsDemo(demo, "admin")));
  expect(caller.actor.email).toBe(email("admin"));
});
