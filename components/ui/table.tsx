import type { ComponentProps, ReactNode } from "react";
import { twMerge } from "tailwind-merge";
import { Card } from "./card";

/** `wide` columns are left out on a phone. `silent` headings are only for screen readers. */
export type Heading = { label: string; wide?: boolean; silent?: boolean; className?: string };

const stackedRows = "max-sm:*:grid max-sm:*:py-1.5 max-sm:*:first:border-t-0 max-sm:[&_td]:px-3 max-sm:[&_td]:py-0.5";
const onlyWide = "max-lg:hidden";

/** On a phone, the cells of a `stacked` table stand below each other. */
type TableProps = { label: string; headings: Heading[]; stacked?: boolean; children: ReactNode };

export function Table({ label, headings, stacked, children }: TableProps): ReactNode {
  return (
    <Card>
      <table aria-label={label} className="w-full text-left">
        <thead className={twMerge("bg-sunken text-xs text-muted", stacked && "max-sm:sr-only")}>
          <tr>
            {headings.map(({ label, wide, silent, className }) => (
              <th
                key={label}
                scope="col"
                className={twMerge("px-3 py-2 font-medium max-sm:px-2", wide && onlyWide, className)}
              >
                <span className={silent ? "sr-only" : undefined}>{label}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody className={twMerge("*:border-t", stacked && stackedRows)}>{children}</tbody>
      </table>
    </Card>
  );
}

export function Cell({ wide, className, ...props }: ComponentProps<"td"> & { wide?: boolean }): ReactNode {
  return <td {...props} className={twMerge("px-3 py-2 wrap-anywhere max-sm:px-2", wide && onlyWide, className)} />;
}
