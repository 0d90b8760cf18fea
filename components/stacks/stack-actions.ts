/** The pages below a stack's own, by the last segment of their path. */
export const stackActions = {
  edit: "Edit",
  restore: "Restore",
  "roll-back": "Roll back",
  promote: "Promote",
  release: "Release",
  delete: "Delete",
  retire: "Retire the Helm release",
};

export type StackAction = keyof typeof stackActions;

export function isStackAction(text: string): text is StackAction {
  return Object.hasOwn(stackActions, text);
}
