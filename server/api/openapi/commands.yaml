tags:
  - name: commands
    description: >-
      Commands in a sandbox, claimed or declared. They belong to its daemon, so they outlive their caller, the server
      and the agent. A call on a suspended sandbox first wakes it.

paths:
  /v1/sandboxes/{id}/commands:
    post:
      operationId: startCommand
      summary: Start a command
      description: >-
        The reply is its result, or with `stream` its events, or with `background` its id. A repeat with one
        idempotency key and the same command starts nothing, for as long as the daemon remembers that command.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/IdempotencyKey"
        - $ref: "#/components/parameters/LastEventId"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CommandRequest"}
      responses:
        "200":
          description: Its result, or a `start` event and then those of `followCommand`.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/CommandResult"}
            text/event-stream:
              schema: {$ref: "#/components/schemas/Event"}
        "201":
          description: It runs in the background.
          content:
            application/json:
              schema:
                type: object
                required: [id, pid]
                properties:
                  id: {type: string}
                  pid: {type: integer}
        "204": {description: "`Last-Event-ID` was the exit's."}
    get:
      operationId: listCommands
      summary: List commands and services
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
      responses:
        "200":
          description: All that run or have lately ended, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [items, next]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Command"}}
                  next: {$ref: "#/components/schemas/Next"}
  /v1/sandboxes/{id}/commands/{command}:
    get:
      operationId: getCommand
      summary: Show a command
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/CommandId"
      responses:
        "200":
          description: The command.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Command"}
  /v1/sandboxes/{id}/commands/{command}/events:
    get:
      operationId: followCommand
      summary: Stream a command's output
      description: >-
        Each event's data is a JSON object whose `type` is the event's name. `stdout` and `stderr` have `base64`.
        `missed` has the number of `bytes` that had left the window. `exit` has `code` and `timed_out`, and is the only
        sign that the command has ended. `error` has an `error`, and ends the stream but not the command.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/CommandId"
        - $ref: "#/components/parameters/LastEventId"
      responses:
        "200":
          description: Server-sent events.
          content:
            text/event-stream:
              schema: {$ref: "#/components/schemas/Event"}
        "204": {description: "`Last-Event-ID` was the exit's."}
  /v1/sandboxes/{id}/commands/{command}/stdin:
    post:
      operationId: writeStdin
      summary: Add to a command's stdin
      description: >-
        It waits while the command reads nothing. A repeat with one idempotency key adds only the bytes that did not
        arrive before.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/CommandId"
        - $ref: "#/components/parameters/IdempotencyKey"
        - name: close
          in: query
          description: Closes stdin after these bytes.
          schema: {type: boolean, default: false}
      requestBody:
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: The daemon has them all.
          content:
            application/json:
              schema:
                type: object
                required: [bytes]
                properties:
                  bytes: {type: integer}
  /v1/sandboxes/{id}/commands/{command}/signal:
    post:
      operationId: signalCommand
      summary: Signal a command's process group
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/CommandId"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [signal]
              properties:
                signal:
                  type: string
                  enum: [SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGKILL, SIGUSR1, SIGUSR2, SIGTERM, SIGCONT, SIGSTOP, SIGTSTP,
                         SIGWINCH]
      responses:
        "204": {description: "It was sent, or the command had ended."}
  /v1/sandboxes/{id}/commands/{command}/resize:
    post:
      operationId: resizeCommand
      summary: Change the size of a command's terminal
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/CommandId"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/TerminalSize"}
      responses:
        "204": {description: "It has that size, or has no terminal."}
  /v1/sandboxes/{id}/commands/{command}/kill:
    post:
      operationId: killCommand
      summary: End a command and all that it has started
      description: Its readers get the `exit`. A service starts again.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - $ref: "#/components/parameters/CommandId"
      responses:
        "204": {description: They were killed.}
  /v1/sandboxes/{id}/console:
    get:
      operationId: readConsole
      summary: Read the end of a sandbox's console
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
      responses:
        "200":
          description: The bytes, as the guest wrote them.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
  /v1/sandboxes/{id}/channel/{operation}:
    post:
      operationId: callDaemon
      summary: Make one call of the guest's own protocol
      description: >-
        It carries `space exec`, `shell`, `cp` and `port-forward`. Both bodies are messages of the channel. It does not
        wait for a suspended sandbox, but fails with `waking`.
      x-role: run
      parameters:
        - $ref: "#/components/parameters/SandboxId"
        - name: operation
          in: path
          required: true
          description: The channel's name for it.
          schema: {type: string, pattern: "^[a-z_]{1,32}$"}
        - name: limit_ms
          in: query
          description: How long the daemon may take. It gets at least 1 second, and at most 45.
          schema: {type: integer, minimum: 0, maximum: 3600000, default: 45000}
      requestBody:
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: The daemon's reply.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}

components:
  parameters:
    CommandId:
      name: command
      in: path
      required: true
      description: The command's id, or `service.NAME`.
      schema: {type: string, minLength: 1, maxLength: 128}
    LastEventId:
      name: Last-Event-ID
      in: header
      description: The id of the last event that the client has had. With none, the stream begins at the first byte.
      schema: {type: string, pattern: "^([0-9]{1,16}(-end)?)?$"}

  schemas:
    TerminalSize:
      type: object
      additionalProperties: false
      properties:
        rows: {type: integer, minimum: 1, maximum: 65535, default: 24}
        columns: {type: integer, minimum: 1, maximum: 65535, default: 80}
    CommandRequest:
      type: object
      additionalProperties: false
      description: It has either `argv` or `command`.
      properties:
        argv:
          type: array
          minItems: 1
          maxItems: 50000
          items: {type: string}
          description: The program and its arguments. No shell reads them.
        command: {type: string, minLength: 1, description: A script for `/bin/sh -c`.}
        env:
          type: object
          maxProperties: 1000
          x-key-pattern: "^[^=]+$"
          additionalProperties: {type: string}
          description: Laid over the sandbox's.
        user: {type: string, maxLength: 256, description: "A name or a uid, with an optional `:GROUP`."}
        workdir: {type: string, maxLength: 4095, description: A relative one starts from the sandbox's.}
        timeout_seconds:
          type: integer
          minimum: 0
          maximum: 31536000
          default: 0
          description: Then it is killed, with all that it started. 0 is no limit.
        terminal: {$ref: "#/components/schemas/TerminalSize"}
        input: {type: string, x-allow-nul: true, description: "The start of its stdin, up to 256 KiB."}
        stdin:
          type: boolean
          description: Whether stdin stays open for `writeStdin`. Unless given, only a terminal's does.
        tag: {type: string, maxLength: 32, description: Shown in the list.}
        background: {type: boolean, default: false, description: Reply at once.}
        stream: {type: boolean, default: false, description: Reply with events.}
        wait_seconds:
          type: integer
          minimum: 0
          maximum: 3600
          default: 300
          description: After this long the result is sent with no `exit`, and the command runs on.
        max_output_bytes:
          type: integer
          minimum: 0
          maximum: 4194304
          default: 1048576
          description: How much of stdout, and of stderr, the result holds.
        encoding:
          type: string
          enum: [text, base64]
          default: text
          description: Of the result's output. In text, bytes that are not UTF-8 become U+FFFD.
    CommandExit:
      type: object
      nullable: true
      description: Null while it runs.
      required: [code, timed_out]
      properties:
        code: {type: integer, description: "As a shell gives it: 128 + N after signal N, and 124 after a time-out."}
        timed_out: {type: boolean}
    CommandResult:
      type: object
      required: [id, pid, exit, stdout, stderr, omitted_bytes, last_event_id]
      properties:
        id: {type: string}
        pid: {type: integer}
        exit: {$ref: "#/components/schemas/CommandExit"}
        stdout: {type: string}
        stderr: {type: string}
        omitted_bytes: {type: integer, description: Output so far that is in neither.}
        last_event_id: {type: string, description: Where its events go on.}
    Command:
      type: object
      required: [id, pid, argv, user, workdir, tag, terminal, service, restarts, started_at, ended_at, exit,
                 output_start, output_end]
      properties:
        id: {type: string}
        pid: {type: integer}
        argv: {type: array, items: {type: string}, description: Cut to 1 KiB.}
        user: {type: string}
        workdir: {type: string, nullable: true, description: Null for the user's home.}
        tag: {type: string, nullable: true}
        terminal: {type: boolean}
        service: {type: string, nullable: true, description: "Its name, if it is one of the template's."}
        restarts: {type: integer}
        started_at: {$ref: "#/components/schemas/Time"}
        ended_at: {type: string, format: date-time, nullable: true}
        exit: {$ref: "#/components/schemas/CommandExit"}
        output_start: {type: integer, description: The offset of the oldest byte in its window.}
        output_end: {type: integer, description: The bytes of its stdout and stderr so far.}

x-errors:
  bad_offset: {status: 400, description: The command's output has not reached that offset.}
  no_such_process: {status: 404, description: "The sandbox has no such command, or has forgotten it."}
  input_closed: {status: 409, description: The command's stdin is closed.}
  old_daemon: {status: 409, description: The sandbox was booted by an older release. Stop it and start it.}
  old_agent: {status: 502, description: The node runs an older release.}
  too_many_processes: {status: 429, retryable: true, description: The sandbox runs as many commands as it can.}
  bad_guest: {status: 502, description: The guest broke the rules of its channel.}
  guest_failed: {status: 502, description: The guest's daemon could not do it.}
  unsupported: {status: 502, description: The guest's daemon is of another release than its agent.}
  disconnected: {status: 503, retryable: true, description: The channel to the guest was closed during the call.}
  waking: {status: 503, retryable: true, description: The sandbox is still coming back from its store.}
