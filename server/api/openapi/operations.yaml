tags:
  - name: operations
    description: "A change that was sent with `Prefer: respond-async` goes on after its reply, as an operation."

paths:
  /v1/operations/{id}:
    get:
      operationId: getOperation
      summary: Poll an operation
      description: Only the token that began it sees it, until a day after its end.
      x-role: read
      parameters:
        - name: id
          in: path
          required: true
          description: The operation's id.
          schema: {type: string, minLength: 1, maxLength: 64}
        - name: wait_seconds
          in: query
          description: How long to wait for its end.
          schema: {type: integer, minimum: 0, maximum: 60, default: 0}
      responses:
        "200":
          description: The operation.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Operation"}

components:
  responses:
    Accepted:
      description: It goes on as an operation, whose path is in `Location`.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Operation"}
  schemas:
    Operation:
      type: object
      required: [id, name, state, created_at, finished_at, status, result, error]
      properties:
        id: {type: string}
        name: {type: string, description: "What was called, such as `createSandbox`."}
        state: {type: string, enum: [running, succeeded, failed]}
        created_at: {$ref: "#/components/schemas/Time"}
        finished_at: {type: string, format: date-time, nullable: true}
        status: {type: integer, nullable: true, description: The HTTP status that the call would have had.}
        result: {type: object, nullable: true, description: "Once it has succeeded, the call's reply, if it has one."}
        error: {type: object, nullable: true, description: "Once it has failed, an `Error`."}
