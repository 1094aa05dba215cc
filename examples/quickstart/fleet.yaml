version: 1
fleet: quickstart

templates:
  tiny:
    from: {builtin: busybox}
    files:
      /etc/motd: {content: "Hello from a microVM.\n"}
    memory: 256MiB
    disk: 256MiB

egress:
  site:
    allow:
      # Serve it with: python3 -m http.server 8719 --bind 127.0.0.1 --directory site
      - {host: site.test, port: 80, upstream: "127.0.0.1:8719"}

sandboxes:
  dev:
    template: tiny
    egress: site
  offline: # no egress key, so no network
    template: tiny

pools:
  spare:
    template: tiny
    warm: 2
