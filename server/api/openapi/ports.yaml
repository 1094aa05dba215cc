tags:
  - name: ports
    description: HTTP and WebSocket to a program that listens on a sandbox's loopback, over its private channel.

paths:
  /v1/sandboxes/{id}/ports/{port}/proxy/{path}:
    get:
      operationId: proxyPort
      summary: Send a request to a port
      description: Any method but CONNECT and TRACE, with any body. The guest never sees the token.
      x-role: run
      x-any-method: true
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/Port"
        - $ref: "#/components/parameters/GuestPath"
      responses:
        "200": {$ref: "#/components/responses/FromGuest"}
  /v1/sandboxes/{id}/ports/{port}/links:
    post:
      operationId: createPortLink
      summary: Make a short-lived URL for a port
      description: It needs no header, reaches that one port, and ends with the token that made it.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/Port"
        - name: ttl_seconds
          in: query
          description: How long it lasts.
          schema: {type: integer, minimum: 1, maximum: 86400, default: 900}
      responses:
        "201":
          description: The link. It is shown only here.
          content:
            application/json:
              schema:
                type: object
                required: [url, path, expires_at]
                properties:
                  url: {type: string, description: With the host that this request named.}
                  path: {type: string}
                  expires_at: {$ref: "#/components/schemas/Time"}
  /v1/port-links/{secret}/{path}:
    get:
      operationId: followPortLink
      summary: Send a request to a port by its link
      description: As `proxyPort`, with the link's secret in place of a token.
      x-role: none
      x-any-method: true
      parameters:
        - name: secret
          in: path
          required: true
          description: From `createPortLink`.
          schema: {type: string}
        - $ref: "#/components/parameters/GuestPath"
      responses:
        "200": {$ref: "#/components/responses/FromGuest"}

components:
  parameters:
    Port:
      name: port
      in: path
      required: true
      description: A TCP port of the guest's 127.0.0.1 or ::1.
      schema: {type: integer, minimum: 1, maximum: 65535}
    GuestPath:
      name: path
      in: path
      required: true
      x-rest: true
      description: The rest of the path, which the guest gets with the query.
      schema: {type: string}

  responses:
    FromGuest:
      description: What the program answers, with its own status.
      content:
        "*/*":
          schema: {type: string, format: binary}

x-errors:
  too_many_connections: {status: 429, retryable: true, description: The sandbox has as many connections as it can.}
  too_many_links: {status: 429, retryable: true, description: The sandbox has as many links as it can.}
  port_closed: {status: 502, retryable: true, description: Nothing listens on that port.}
  bad_reply: {status: 502, description: The program on that port does not answer in HTTP.}
  connection_reset: {status: 502, description: The program on that port reset the connection.}
