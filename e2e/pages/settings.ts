import type { Page } from "@playwright/test";
import { expectAccessible } from "../setup/axe";

export class SettingsPage {
  readonly dialog;

  constructor(private readonly page: Page) {
    this.dialog = page.getByRole("dialog");
  }

  async open(tab: "users" | "tokens" | "password" | "clusters" | "notifications" | "access") {
    await this.page.goto(`/settings?tab=${tab}`);
  }

  /** Gives the one-time link. */
  async invite(email: string, group: RegExp) {
    await this.page.getByRole("button", { name: "Invite a user" }).click();
    await this.dialog.getByLabel("Email").fill(email);
    await this.dialog.getByRole("checkbox", { name: group }).check();
    await this.dialog.getByRole("button", { name: "Create the link" }).click();
    return this.takeSecret("Invitation link");
  }

  /** Gives the one-time link. */
  async reset(email: string) {
    await this.page.getByRole("button", { name: `Edit ${email}` }).click();
    await this.dialog.getByRole("button", { name: `Reset ${email}` }).click();
    await expectAccessible(this.page);
    await this.dialog.getByRole("button", { name: "Reset", exact: true }).click();
    return this.takeSecret("Reset link");
  }

  async createToken(name: string) {
    await this.page.getByRole("button", { name: "New token" }).click();
    await this.dialog.getByLabel("Name").fill(name);
    await this.dialog.getByRole("button", { name: "Create token" }).click();
    return this.takeSecret("Token");
  }

  async revoke(subject: string) {
    await this.page.getByRole("button", { name: `Revoke ${subject}` }).click();
    await this.dialog.getByRole("button", { name: "Revoke" }).waitFor();
    await expectAccessible(this.page);
    await this.dialog.getByRole("button", { name: "Revoke" }).click();
    await this.dialog.waitFor({ state: "detached" });
  }

  private async takeSecret(name: string) {
    const secret = await this.dialog.getByRole("textbox", { name, exact: true }).inputValue();
    await this.dialog.getByRole("button", { name: "Done" }).click();
    return secret;
  }
}
