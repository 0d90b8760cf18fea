/** Works the view out again only when it is given another value than last time. Values must not change in place. */
export function oncePerVersion<Value extends object, View>(view: (value: Value) => View): (value: Value) => View {
  let last: { of: Value; view: View } | undefined;
  return (value) => (last = last?.of === value ? last : { of: value, view: view(value) }).view;
}
