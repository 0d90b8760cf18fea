"use server";

import * as approve from "@/lib/services/changes/approve";
import * as glass from "@/lib/services/changes/break-glass";
import * as comment from "@/lib/services/changes/comment";
import * as control from "@/lib/services/changes/control";
import * as reject from "@/lib/services/changes/reject";
import * as replan from "@/lib/services/changes/replan";
import * as revert from "@/lib/services/changes/revert";
import * as submit from "@/lib/services/changes/submit";
import { act } from "@/lib/services/web/action";
import type { ChangeView } from "@/lib/wire/changes";
import type { Outcome } from "@/lib/wire/problem";

export async function submitChange(submission: unknown, idempotencyKey: string): Promise<Outcome<ChangeView>> {
  return act((caller) => submit.submitChange(caller, submission, idempotencyKey));
}

export async function approveChange(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => approve.approveChange(caller, input));
}

export async function rejectChange(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => reject.rejectChange(caller, input));
}

export async function commentOnChange(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => comment.commentOnChange(caller, input));
}

export async function withdrawChange(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => control.withdrawChange(caller, input));
}

export async function executeChange(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => control.executeChange(caller, input));
}

export async function cancelChange(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => control.cancelChange(caller, input));
}

export async function revertChange(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => revert.revertChange(caller, input));
}

export async function replanChange(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => replan.replanChange(caller, input));
}

export async function breakGlass(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => glass.breakGlass(caller, input));
}

export async function reviewBreakGlass(input: unknown): Promise<Outcome<ChangeView>> {
  return act((caller) => glass.reviewBreakGlass(caller, input));
}
