import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { hashPassword } from "better-auth/crypto";
import { loadActor } from "@/lib/auth/actor";
import { transaction } from "@/lib/db/store";
import { findUser, hasUsers } from "@/lib/db/users";
import { newToken } from "@/lib/runtime/ids";
import { demoAccounts, demoLoginsFile, readDemoLogins, type DemoLogins } from "@/lib/services/accounts/demo";
import { createUser } from "@/lib/services/accounts/join";
import { createToken } from "@/lib/services/accounts/tokens";
import type { App, Caller } from "@/lib/services/app";
import { demoGroups } from "./config";

const emailOf = (key: string): string => `${key}@demo.example`;

export async function demoCaller(app: App, key: string): Promise<Caller> {
  const user = await findUser(app.store, { email: emailOf(key) });
  const actor = user && (await loadActor(app.store, app.config(), user.id));
  if (!actor) throw new Error(`The demo account ${key} is missing or disabled. Give the demo a new data folder.`);
  return { ...app, actor };
}

async function createLogins(app: App): Promise<DemoLogins> {
  // The demo's sign-in page lets anyone in as an admin. That must never happen to a real installation's data.
  if (await hasUsers(app.store)) {
    throw new Error(
      `${app.settings.dataDir} has users that the demo did not create. Give the demo a folder of its own.`,
    );
  }
  const logins = Object.fromEntries(
    demoAccounts.map(({ key }) => [key, { email: emailOf(key), password: newToken(), token: "" }]),
  );
  await saveLogins(app, logins);
  return logins;
}

function saveLogins({ settings }: App, logins: DemoLogins): Promise<void> {
  return writeFile(demoLoginsFile(settings.dataDir), JSON.stringify(logins), { mode: 0o600 });
}

/** Creates whichever accounts and tokens are missing, so that a first run that was interrupted is completed. */
export async function seedAccounts(app: App): Promise<DemoLogins> {
  const { store, settings } = app;
  const logins = existsSync(demoLoginsFile(settings.dataDir))
    ? await readDemoLogins(settings.dataDir)
    : await createLogins(app);
  for (const { key, name } of demoAccounts) {
    const login = logins[key];
    if (!login) continue;
    if (!(await findUser(store, { email: login.email }))) {
      const user = {
        name,
        email: login.email,
        groups: demoGroups[key] ?? [],
        passwordHash: await hashPassword(login.password),
      };
      await transaction(store, (tx) => createUser(tx, user));
      login.token = "";
    }
    login.token ||= (await createToken(await demoCaller(app, key), { name: "Demo", days: 365 })).token;
  }
  await saveLogins(app, logins);
  return logins;
}
