import { z } from "zod";
import { personOf, personSchema, type Person } from "./person";

export const mentionSchema = personSchema.extend({
  handle: z.string().describe("What followed the @, in lower case: their email, or its part before the @"),
});
export type Mention = z.infer<typeof mentionSchema>;

// Not in an address, an image's digest or a package's name: a@example.com, app@sha256:1f, @types/node.
const start = String.raw`(?<![\p{L}\p{N}_.+@/-])@`;
const email = String.raw`[\w'+.-]+@[a-z\d-]+(?:\.[a-z\d-]+)+`;
const whole = new RegExp(String.raw`${start}(${email}|[\w+.-]*\w)(?![+.-]*[\p{L}\p{N}_@/])`, "giu");
const begun = new RegExp(String.raw`${start}([\w'+.@-]{0,254})$`, "iu");

export function handlesIn(text: string): string[] {
  return [...new Set([...text.matchAll(whole)].map(([, handle = ""]) => handle.toLowerCase()))];
}

/** A handle that fits none of these people, or two of them, is no mention. */
export function resolveMentions(handles: string[], people: Person[]): Mention[] {
  return handles.flatMap((handle) => {
    const [person, another] = people.filter(({ email }) => email === handle || email.startsWith(`${handle}@`));
    return person && !another ? { ...personOf(person), handle } : [];
  });
}

/** The text in pieces, of which the mentions are some. */
export function splitAtMentions(text: string, mentions: Mention[]): { text: string; mention?: Mention }[] {
  return text.split(whole).map((piece, i) => {
    if (i % 2 === 0) return { text: piece };
    return { text: `@${piece}`, mention: mentions.find(({ handle }) => handle === piece.toLowerCase()) };
  });
}

/** What follows the @ of a mention that is being typed at the end of the text. */
export function mentionBegun(text: string): string | undefined {
  return begun.exec(text)?.[1];
}
