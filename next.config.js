/** @type {import("next").NextConfig} */
const config = {
  poweredByHeader: false,
  // A redirect would turn `pods/`, an empty name, into the collection. The routes refuse it instead.
  skipTrailingSlashRedirect: true,
  // `npm test` runs the type checker by itself.
  typescript: { ignoreBuildErrors: true },
  serverExternalPackages: ["@kubernetes/client-node", "@libsql/client", "@prisma/adapter-libsql", "libsql", "pino"],
  allowedDevOrigins: ["127.0.0.1"],
  // Otherwise `next dev` writes an AGENTS.md into the checkout.
  agentRules: false,
  experimental: { agentUpgrade: false, serverActions: { bodySizeLimit: "40mb" } },
  // Its badge would cover the account menu.
  devIndicators: false,
  async headers() {
    const headers = [
      // Inside another site's frame, an approver could be led to press Approve.
      { key: "Content-Security-Policy", value: "frame-ancestors 'none'" },
      { key: "X-Frame-Options", value: "DENY" },
      { key: "X-Content-Type-Options", value: "nosniff" },
      { key: "Referrer-Policy", value: "same-origin" },
    ];
    return [{ source: "/:path*", headers }];
  },
};

export default config;
