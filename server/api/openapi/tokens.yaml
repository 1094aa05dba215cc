tags:
  - name: tokens
    description: A token reaches only the tokens that lie within its own fleets and pools.

paths:
  /v1/tokens:
    post:
      operationId: createToken
      summary: Make a token
      description: It cannot have more fleets or pools than the caller's, or outlive it.
      x-role: admin
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TokenRequest"}
      responses:
        "201":
          description: The token, with its secret.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/NewToken"}
    get:
      operationId: listTokens
      summary: List tokens
      x-role: admin
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of tokens, by id.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Token"}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/tokens/{id}:
    delete:
      operationId: revokeToken
      summary: Revoke a token
      description: The tokens that it has made are revoked with it.
      x-role: admin
      parameters:
        - name: id
          in: path
          required: true
          description: The token's id.
          schema: {type: string, minLength: 1, maxLength: 64}
      responses:
        "200":
          description: The token.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
  /v1/caller:
    get:
      operationId: getCaller
      summary: Show what the request's token allows
      x-role: read
      responses:
        "200":
          description: The token's role and scope.
          content:
            application/json:
              schema:
                type: object
                required: [token_id, name, role, fleets, pools]
                properties:
                  token_id: {type: string}
                  name: {type: string}
                  role: {$ref: "#/components/schemas/Role"}
                  fleets: {type: array, items: {type: string}}
                  pools: {type: array, items: {type: string}}

components:
  schemas:
    Role:
      type: string
      enum: [read, run, plan, apply, admin]
      description: Each covers `read`. `apply` covers `plan`, and `admin` all.
    TokenRequest:
      type: object
      additionalProperties: false
      required: [role]
      properties:
        role: {$ref: "#/components/schemas/Role"}
        name: {type: string, maxLength: 100, default: "", description: "For lists, logs and history."}
        fleets:
          type: array
          maxItems: 100
          items: {type: string, minLength: 1, maxLength: 200}
          description: With none, the caller's.
        pools:
          type: array
          maxItems: 100
          items: {type: string, minLength: 1, maxLength: 200}
          description: Names or addresses. With none, the caller's.
        ttl_seconds:
          type: integer
          minimum: 1
          maximum: 315360000
          description: With none, 90 days, or what is left of the caller's life if that is less.
    Token:
      type: object
      required: [id, name, role, fleets, pools, state, created_at, expires_at, created_by]
      properties:
        id: {type: string}
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        fleets: {type: array, items: {type: string}, description: "With none, all."}
        pools: {type: array, items: {type: string}, description: "Addresses. With none, all."}
        state: {type: string, enum: [active, expired, revoked]}
        created_at: {$ref: "#/components/schemas/Time"}
        expires_at: {$ref: "#/components/schemas/Time"}
        created_by: {type: string, nullable: true, description: "A token's id, or null for the server's host."}
    NewToken:
      allOf:
        - $ref: "#/components/schemas/Token"
        - type: object
          required: [secret]
          properties:
            secret: {type: string, description: The bearer token. It is shown only here.}
