version: 1
fleet: test
templates:
  tiny: {from: {builtin: busybox}}
egress:
  web:
    allow: [good.test, "git.test:22", {host: mirror.test, upstream: "127.0.0.1:8080"}]
    deny: [ads.good.test]
sandboxes:
  dev: {template: tiny, egress: web, count: 2, lifecycle: {prevent_destroy: true}}
pools:
  agents: {template: tiny, warm: 1, max: 2, egress: web}
checks:
  no-ads: {from: sandbox.dev, cannot_reach: "https://ads.good.test/"}
outputs:
  pool: ${{ pool.agents.name }}
