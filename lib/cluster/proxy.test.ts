import fc from "fast-check";
import { expect, test } from "vitest";
import { proxyFor } from "./proxy";

const HTTPS_PROXY = "http://proxy.example:3128";
const chosen = (server, env, proxyUrl?) => proxyFor(new URL(server), proxyUrl, env)?.href;

test.each([
  ["https://api.example.com", "", true],
  ["https://api.example.com", "*", false],
  ["https://api.example.com", "other.org, Example.com", false],
  ["https://api.example.com", ".example.com", false],
  ["https://api.example.com", "*.example.com", false],
  ["https://example.com", ".example.com", true],
  ["https://badexample.com", "example.com", true],
  ["https://api.example.com", "example.com:443", false],
  ["https://api.example.com:6443", "example.com:443", true],
  ["https://10.96.0.1", "10.96.0.0/12", false],
  ["https://10.96.0.1", "10.0.0.0/16,10.96.0.0/99,10.96.0.0/", true],
  ["https://10.96.0.1", "0.1", true],
  ["https://10.96.0.1:6443", "10.96.0.1:6443", false],
  ["https://[fd00::1]:6443", "fd00::/8", false],
  ["https://[fd00::1]:6443", "fd00:0::1", false],
  ["https://[fd00::1]:6443", "[fd00::1]:6443", false],
  ["https://[fd00::1]:6443", "[fd00::1]:443", true],
  ["https://localhost:6443", "", false],
  ["https://127.0.0.2:6443", "", false],
  ["https://[::1]:6443", "", false],
  ["http://api.example.com", "", false],
])("%s with NO_PROXY=%s goes through HTTPS_PROXY: %s", (server, NO_PROXY, isProxied) => {
  expect(chosen(server, { HTTPS_PROXY, NO_PROXY })).toBe(isProxied ? `${HTTPS_PROXY}/` : undefined);
});

test("the kubeconfig's proxy comes first, and then the variable in capitals", () => {
  const server = "https://api.example.com";
  expect(chosen(server, { HTTPS_PROXY, NO_PROXY: "*" }, "socks5://own:1080")).toBe("socks5h://own:1080");
  expect(chosen(server, { HTTPS_PROXY: "upper:1", https_proxy: "lower:1" })).toBe("http://upper:1/");
  expect(chosen(server, { HTTPS_PROXY: "", https_proxy: "lower:1" })).toBe("http://lower:1/");
});

test("a proxy of another kind is refused without its password", () => {
  expect(() => chosen("https://api.example.com", { HTTPS_PROXY: "ftp://me:hunter2@proxy" })).toThrow(
    /^HTTPS_PROXY must be an http, https or socks5 address$/,
  );
});

test("whatever else NO_PROXY holds, a host that it lists is reached directly", () => {
  fc.assert(
    fc.property(fc.string(), fc.oneof(fc.ipV4(), fc.domain()), (noise, host) => {
      expect(chosen(`https://${host}`, { HTTPS_PROXY, NO_PROXY: `${noise},${host}` })).toBeUndefined();
    }),
  );
});
