import type { Page } from "@playwright/test";

export class InboxPage {
  readonly rows;
  readonly search;

  constructor(private readonly page: Page) {
    this.rows = page.getByRole("list", { name: "Changes" }).getByRole("link");
    this.search = page.getByRole("searchbox", { name: "Search changes" });
  }

  async open(view: "review" | "mine" | "all") {
    await this.page.goto(`/?view=${view}`);
  }

  /** Searches for it, because other tests' changes push an old one off the first page. */
  async openChange(text: string) {
    await this.page.goto(`/?${new URLSearchParams({ view: "all", q: text })}`);
    await this.row(text).click();
  }

  row(text: string) {
    return this.rows.filter({ hasText: text });
  }
}
