import { expect, type Page } from "@playwright/test";

/** Signing in, and joining by a link. */
export class DoorwayPage {
  readonly demoAccounts;

  constructor(private readonly page: Page) {
    this.demoAccounts = page.getByRole("list", { name: "Demo accounts" }).getByRole("button");
  }

  signIn({ email, password }: { email: string; password: string }) {
    return this.send("Sign in", { Email: email, Password: password });
  }

  join(fields: { "Your name": string; Email?: string; Password: string }) {
    return this.send("Create account", fields);
  }

  setPassword(password: string) {
    return this.send("Set password", { Password: password });
  }

  /** An open page would find itself signed out and leave on its own, cutting off the test's next navigation. */
  async forgetCookies() {
    await this.page.goto("about:blank");
    await this.page.context().clearCookies();
  }

  private async send(button: string, fields: Record<string, string>) {
    const submit = this.page.getByRole("button", { name: button, exact: true });
    await expect(submit).toBeEnabled();
    for (const [label, value] of Object.entries(fields)) await this.page.getByLabel(label).fill(value);
    await submit.click();
  }
}
