import { oneLine, type Colours } from "@/cli/terminal";
import {
  describeBase,
  describeSettlement,
  describeSource,
  hiddenSource,
  sideText,
} from "@/components/plans/promotion-words";
import { nameOfDifference, type PromotionDifference, type PromotionView } from "@/lib/plan/promotion";

const indented = (text: string): string => `    ${oneLine(text)}`;

function sideLines(difference: PromotionDifference, { hidesSource }: PromotionView): string[] {
  return (hidesSource ? (["target"] as const) : (["target", "source"] as const)).flatMap((side) => {
    const lines = sideText(difference[side], difference.path).trimEnd().split("\n");
    return lines.map((line, i) => indented(`  ${i === 0 ? `${side}:` : "       "} ${line}`));
  });
}

/** The paragraphs that lead the plan of a promotion. The first line of each is its heading. */
export function promotionParagraphs(promotion: PromotionView, colours: Colours): string[][] {
  const conflicts = promotion.conflicts.flatMap((conflict) => [
    indented(conflict.name),
    ...sideLines(conflict, promotion),
    colours.yellow(
      `!     ${describeSettlement(conflict)}.${conflict.settled ? "" : " Give its name to --take or --keep."}`,
    ),
  ]);
  const kept = promotion.kept.flatMap((one) => [indented(nameOfDifference(one)), ...sideLines(one, promotion)]);
  return [
    [
      colours.bold(oneLine(`promote ${describeSource(promotion)}`)),
      indented(describeBase(promotion)),
      ...(promotion.hidesSource ? [indented(hiddenSource)] : []),
    ],
    conflicts.length > 0 ? [colours.bold("changed in both"), ...conflicts] : [],
    kept.length > 0 ? [colours.bold("kept as the target has it"), ...kept] : [],
  ];
}
