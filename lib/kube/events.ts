import { textAt, type JsonObject } from "./json";

// Components that use the newer events API leave `lastTimestamp` empty.
export function timeOfEvent(event: JsonObject): string {
  return (
    textAt(event, "series", "lastObservedTime") ??
    textAt(event, "lastTimestamp") ??
    textAt(event, "eventTime") ??
    textAt(event, "metadata", "creationTimestamp") ??
    ""
  );
}
