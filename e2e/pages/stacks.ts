import type { Page } from "@playwright/test";

export class StacksPage {
  readonly editor;
  readonly notes;
  readonly file;
  readonly drift;

  constructor(private readonly page: Page) {
    this.editor = page.getByRole("textbox", { name: "Manifests" });
    this.notes = this.editor.getByRole("note");
    this.file = page.getByRole("combobox", { name: "File" });
    this.drift = page.getByRole("region", { name: "Drift" });
  }

  async open(namespace: string, rest = "") {
    await this.page.goto(`/stacks/sandbox/${namespace}/web${rest}`);
  }

  async openNew(namespace: string) {
    await this.page.goto(`/stacks/new?namespace=${namespace}&stack=web`);
  }

  link(name: string) {
    return this.page.getByRole("main").getByRole("link", { name, exact: true });
  }

  line(text: string) {
    return this.editor.locator(".cm-line", { hasText: text });
  }

  /** Keeps the line's indentation. */
  async retype(line: string, text: string) {
    await this.line(line).click();
    await this.page.keyboard.press("End");
    await this.page.keyboard.press("Shift+Home");
    await this.page.keyboard.insertText(text);
  }

  async paste(text: string) {
    await this.editor.evaluate((editor, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", pasted);
      editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }, text);
  }

  async drop(name: string, bytes: Buffer) {
    const dataTransfer = await this.page.evaluateHandle(
      (file) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(file.bytes)], file.name));
        return transfer;
      },
      { name, bytes: [...bytes] },
    );
    await this.editor.dispatchEvent("drop", { dataTransfer });
  }

  async addFolder(path: string) {
    const chooser = this.page.waitForEvent("filechooser");
    await this.page.getByRole("button", { name: "Add a folder" }).click();
    await (await chooser).setFiles(path);
  }
}
