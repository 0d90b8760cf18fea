import { useVirtualizer } from "@tanstack/react-virtual";
import { Fragment, useRef, type ReactNode } from "react";

type Props<Item> = {
  label: string;
  items: Item[];
  /** A guess, in pixels. Rows are measured once they are drawn. */
  rowHeight: number;
  children: (item: Item) => ReactNode;
};

const mostDrawnAtOnce = 200;

/** Rows in the flow of the page. Past a few hundred they scroll in a box, and only those in view are drawn. */
export function LongList<Item>(props: Props<Item>): ReactNode {
  if (props.items.length > mostDrawnAtOnce) return <VirtualList {...props} />;
  return props.items.map((item, index) => <Fragment key={index}>{props.children(item)}</Fragment>);
}

function VirtualList<Item>({ label, items, rowHeight, children }: Props<Item>): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  // eslint-disable-next-line react-hooks/incompatible-library -- nothing of the virtualizer leaves this component
  const virtualizer = useVirtualizer({
    count: items.length,
    getScrollElement: () => box.current,
    estimateSize: () => rowHeight,
    overscan: 12,
    useFlushSync: false,
  });
  return (
    <div
      ref={box}
      role="group"
      aria-label={label}
      tabIndex={0}
      className="max-h-[70vh] overflow-y-auto -outline-offset-2"
    >
      <div className="relative" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => {
          const item = items[index];
          return (
            <div
              key={index}
              ref={virtualizer.measureElement}
              data-index={index}
              className="absolute w-full"
              style={{ top: start }}
            >
              {item !== undefined && children(item)}
            </div>
          );
        })}
      </div>
    </div>
  );
}
