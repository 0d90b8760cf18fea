import { StateEffect, StateField, type Range, type Text } from "@codemirror/state";
import { Decoration, EditorView, WidgetType, type DecorationSet } from "@codemirror/view";
import { severityLooks } from "@/components/plans/severity";
import { buttonClasses } from "@/components/ui/button";
import { toneSurface, toneText } from "@/components/ui/tone";
import type { Severity } from "@/lib/plan/finding";

/** A message that stands under a line. Lines count from 1. */
export type Note = { line: number; severity: Severity; message: string; action?: { label: string; run: () => void } };

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

class NoteWidget extends WidgetType {
  constructor(private readonly note: Note) {
    super();
  }

  override get estimatedHeight(): number {
    return 56;
  }

  toDOM(view: EditorView): HTMLElement {
    const { severity, message, action } = this.note;
    const { label, tone } = severityLooks[severity];
    const box = element(
      "div",
      `flex flex-wrap items-center gap-x-3 gap-y-1.5 rounded-md border px-2.5 py-1.5 ${toneSurface[tone]}`,
      element(
        "span",
        "min-w-0 flex-1 basis-64",
        element("b", `font-semibold ${toneText[tone]}`, `${label}: `),
        message,
      ),
    );
    if (action) {
      const button = element("button", buttonClasses({ size: "small" }), action.label);
      button.type = "button";
      button.addEventListener("click", () => {
        action.run();
        view.focus();
      });
      box.append(button);
    }
    box.role = "note";
    return element("div", "px-1.5 py-1 font-sans text-xs/4.5 whitespace-normal", box);
  }
}

function decorationsOf(notes: Note[], text: Text): Range<Decoration>[] {
  return notes.flatMap((note) => {
    const { from, to } = text.line(Math.min(Math.max(note.line, 1), text.lines));
    // It hangs above the next line where there is one. Hung below its own, typing at that line's end loses the line break.
    const side = to < text.length ? -1 : 1;
    return [
      Decoration.line({ class: toneSurface[severityLooks[note.severity].tone] }).range(from),
      Decoration.widget({ widget: new NoteWidget(note), block: true, side }).range(side < 0 ? to + 1 : to),
    ];
  });
}

export const setNotes = StateEffect.define<Note[]>();

/** Until new notes are set, each moves with its line, and goes when that line is edited. */
export const notesField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, changes, startState, newDoc }) {
    for (const effect of effects) {
      if (effect.is(setNotes)) return Decoration.set(decorationsOf(effect.value, newDoc), true);
    }
    if (changes.empty) return shown;
    const isUntouched = (position: number, _to: number, { spec }: Decoration): boolean => {
      const { from, to } = startState.doc.lineAt(spec.side < 0 ? position - 1 : position);
      return !changes.touchesRange(from, to);
    };
    return shown.update({ filter: isUntouched }).map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
