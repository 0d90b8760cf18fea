import { expect, type Page } from "@playwright/test";

export class NewRequestPage {
  readonly preview;
  readonly submitButton;
  readonly options;

  constructor(private readonly page: Page) {
    this.preview = page.getByRole("region", { name: "Preview" });
    this.submitButton = page.getByRole("button", { name: "Submit for review" });
    this.options = page.getByRole("listbox").getByRole("option");
  }

  async open(prefilled: Record<string, string> = {}) {
    await this.page.goto(`/new?${new URLSearchParams(prefilled)}`);
  }

  field(name: string) {
    const named = { name, exact: true };
    const form = this.page.locator("form");
    return form.getByRole("combobox", named).or(form.getByRole("textbox", named));
  }

  async choose(field: string, option: string) {
    await this.field(field).click();
    // A list shows only its first 50, and each test adds a namespace.
    await this.field(field).fill(option.slice(0, 3));
    await this.options.filter({ has: this.page.getByText(option, { exact: true }) }).click();
    await expect(this.field(field)).toHaveValue(option);
  }

  async submit(reason: string) {
    await this.field("Reason").fill(reason);
    await this.submitButton.click();
  }
}
