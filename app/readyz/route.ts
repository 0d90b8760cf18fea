export { readiness as GET } from "@/lib/services/web/probes";
