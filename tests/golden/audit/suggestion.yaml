# These rules allow what sandbox.dev was refused. The sandbox chose each name and path:
# keep those that it should have, and add more to its egress.
egress:
  more:
    allow:
      - host: "api.test"
        port: 443
        methods: ["POST", "PUT"]
        paths: ["/v1/jobs"]
        upstream: "mirror.test:8443"
      # raw TCP, which the gateway cannot inspect
      - host: "git.test"
        port: 22
        protocol: tcp
      # too many paths to list
      - host: "git.test"
        port: 443
        methods: ["GET"]
        paths: ["/acme/a/**", "/login"]
      # only its name was seen
      - host: "pkg.test"
      # its requests were not seen
      - host: "pkg2.test"
        port: 8443

# No rule is suggested for these:
#   dns ads.test: denied by egress.web (ads.test)
#   dns 1.2.0.192.in-addr.arpa: not a public name
#   tcp 192.0.2.7:5432: an address, not a host name
#   DELETE git.test:443/repo: denied by egress.web (DELETE git.test)
#   GET git.test:443/a/../b: no rule can name this path
#   TRACE git.test:443/: no rule should name this method
#   https inner.test:443: it leads to a private address
