tags:
  - name: audit
    description: What the gateways have recorded.

paths:
  /v1/fleets/{fleet}/refusals:
    get:
      operationId: listRefusals
      summary: List a fleet's latest egress refusals
      x-role: read
      parameters:
        - $ref: "#/components/parameters/Fleet"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: One page, the newest first. `space audit` has the rest.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Refusal"}}
                  next: {$ref: "#/components/schemas/Next"}

components:
  schemas:
    Refusal:
      type: object
      description: A guest chose its host, method and path.
      required: [time, sandbox_id, address, protocol, host, port, method, path, outcome, policy, rule, reason, count]
      properties:
        time: {$ref: "#/components/schemas/Time"}
        sandbox_id: {type: string}
        address: {type: string}
        protocol: {type: string}
        host: {type: string}
        port: {type: integer}
        method: {type: string}
        path: {type: string}
        outcome: {type: string}
        policy: {type: string}
        rule: {type: string}
        reason: {type: string}
        count: {type: integer, description: Of the decisions that it stands for.}
