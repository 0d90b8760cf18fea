import type { Page } from "@playwright/test";

export class ReviewPage {
  readonly status;
  readonly decision;
  readonly diff;
  readonly findings;
  readonly timeline;
  readonly commentBox;

  constructor(private readonly page: Page) {
    this.status = page.getByRole("status", { name: "Status" });
    this.decision = this.region("Decision");
    this.diff = this.region("Diff");
    this.findings = this.region("Findings");
    this.timeline = this.region("Timeline");
    this.commentBox = page.getByLabel("Add a comment");
  }

  async open({ id }: { id: string }) {
    await this.page.goto(`/changes/${id}`);
  }

  region(name: string) {
    return this.page.getByRole("region", { name, exact: true });
  }

  button(name: string) {
    return this.decision.getByRole("button", { name, exact: true });
  }

  step(target: string) {
    return this.diff.getByRole("group", { name: target, exact: true });
  }

  async showAs(view: "Fields" | "YAML" | "Side by side") {
    await this.diff.getByRole("radio", { name: view }).click();
  }

  async comment(text: string) {
    await this.commentBox.fill(text);
    await this.page.getByRole("button", { name: "Comment", exact: true }).click();
  }
}
