import type { Json } from "@/lib/kube/json";
import type { Finding } from "@/lib/plan/finding";
import { compose } from "./compose";
import { objectsAtAGlance } from "./count";
import { hintFor } from "./hints";
import { checkPunctuation, checkSize, limits, newBudget, pastLimit, type Budget } from "./limits";
import { lineFinder, locator, type Locator } from "./locate";
import { placeIn, type ManifestFile } from "./manifest";
import { breaksIn, splitDocuments, type Piece } from "./split";
import { parseSyntax } from "./syntax";

export type Document = Locator & { value: Json; file?: string; line: number };

/** A piece of a file, with its document or else the reasons why it has none. */
export type Parsed = { piece: Piece; document?: Document; findings: Finding[] };

function parsePiece(piece: Piece, file: string, budget: Budget): Parsed {
  const syntax = parseSyntax(piece.text, budget);
  const { value, at, faults } = syntax.fault ? { value: null, at: 0, faults: [syntax.fault] } : compose(syntax, budget);
  if (faults.length === 0) {
    const place = placeIn(file, piece.line + breaksIn(syntax.source, at));
    return { piece, document: { value, ...place, ...locator(piece) }, findings: [] };
  }
  // The parser stops a line or two after the cause. One hint stands for all the faults that follow from it.
  const hint = faults.map((fault) => hintFor(syntax.source, fault, syntax.fault ? 2 : 0)).find(Boolean);
  const lineAt = lineFinder(syntax.source.trimEnd(), piece.line);
  const findings = (hint ? [hint] : faults.toSorted((a, b) => a.at - b.at)).map(({ at, message }): Finding => ({
    code: "invalid-yaml",
    severity: "blocker",
    message,
    ...placeIn(file, lineAt(at)),
  }));
  return { piece, findings };
}

function* parsePieces(pieces: Piece[], file: string, budget: Budget): Generator<Parsed> {
  for (const piece of pieces) yield parsePiece(piece, file, budget);
}

/** For each file, its pieces that are not empty, parsed as they are taken. The limits hold for all the files together. */
export function parseFiles(files: ManifestFile[]): Iterable<Parsed>[] {
  checkSize(files);
  let objects = 0;
  const split = files.map(({ path, content }) => ({
    path,
    pieces: Array.from(splitDocuments(content), (piece) => {
      objects += objectsAtAGlance(piece.text);
      if (objects > limits.objects) throw pastLimit("objects");
      checkPunctuation(piece.text);
      return piece;
    }),
  }));
  const budget = newBudget();
  return split.map(({ path, pieces }) => parsePieces(pieces, path, budget));
}

/** The values in a YAML or JSON file, whatever their shape. Empty documents are skipped. */
export function readDocuments(file: ManifestFile): { documents: Document[]; findings: Finding[] } {
  const parsed = parseFiles([file]).flatMap((pieces) => [...pieces]);
  return {
    documents: parsed.flatMap(({ document }) => (document && document.value !== null ? [document] : [])),
    findings: parsed.flatMap(({ findings }) => findings),
  };
}
