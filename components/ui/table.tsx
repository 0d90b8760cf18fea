import type { ComponentProps, ReactNode } from "react";
import { twMerge } from "tailwind-merge";
import { Card } from "./card";

/** `wide` columns are left out on a phone. `silent` headings are only for screen readers. */
export type Heading = { label: string; wide?: boolean; silent?: boolean; className?: string };

const onlyWide = "max-lg:hidden";

type TableProps = { label: string; headings: Heading[]; children: ReactNode };

export function Table({ label, headings, children }: TableProps): ReactNode {
  return (
    <Card>
      <table aria-label={label} className="w-full text-left">
        <thead className="bg-sunken text-xs text-muted">
          <tr>
            {headings.map(({ label, wide, silent, className }) => (
              <th key={label} scope="col" className={twMerge("px-3 py-2 font-medium", wide && onlyWide, className)}>
                <span className={silent ? "sr-only" : undefined}>{label}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="*:border-t">{children}</tbody>
      </table>
    </Card>
  );
}

export function Cell({ wide, className, ...props }: ComponentProps<"td"> & { wide?: boolean }): ReactNode {
  return <td {...props} className={twMerge("px-3 py-2 wrap-anywhere", wide && onlyWide, className)} />;
}
