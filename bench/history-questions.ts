import { idOf, pending, quiet, ticketOf, timeOf } from "./history";

export const grants = [
  { role: "requester", users: ["developer@bench.example"] },
  { role: "approver", users: ["approver@bench.example"] },
  { role: "admin", users: ["admin@bench.example"] },
  { role: "approver", users: ["member@bench.example"], namespaces: ["team-0"] },
  { role: "viewer", users: ["newcomer@bench.example"], namespaces: ["quiet"] },
];

/** `items` is how many the answer must hold, at any size of history. */
export type Question = [account: string, path: string, items: number];

const day = timeOf(5000).toISOString().slice(0, 10);

export const questions: Record<string, Question[]> = {
  Inbox: [
    ["admin", "/changes?view=review", pending],
    ["admin", "/changes?view=mine", 0],
    ["developer", "/changes?view=mine", 50],
    ["admin", "/changes", 50],
    ["admin", "/changes?cursor=5000", 50],
    ["admin", "/changes?status=failed,pending", 50],
    ["admin", "/changes?namespace=quiet", quiet],
    ["member", "/changes?view=review", 2],
    ["member", "/changes", 50],
    ["newcomer", "/changes", quiet],
  ],
  Search: [
    ["admin", "/changes?q=deployment", 50],
    ["admin", "/changes?q=cart+traffic", 50],
    ["admin", `/changes?q=${ticketOf(5000)}`, 1],
    ["admin", "/changes?q=uiet", quiet],
    ["admin", "/changes?q=nowhere", 0],
    ["member", "/changes?q=deployment", 50],
    ["member", `/changes?q=${ticketOf(5000)}`, 1],
    ["newcomer", "/changes?q=deployment", quiet],
  ],
  Audit: [
    ["admin", "/audit", 50],
    ["admin", "/audit?action=change.failed", 50],
    ["admin", "/audit?actor=approver@bench.example", 50],
    ["admin", `/audit?change=${idOf(5000)}`, 3],
    ["admin", `/audit?from=${day}&to=${day}`, 50],
    ["member", "/audit", 50],
    ["member", "/audit?action=change.approved", 50],
    ["newcomer", "/audit", quiet * 3],
  ],
};
