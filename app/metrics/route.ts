export { metricsResponse as GET } from "@/lib/services/web/probes";
